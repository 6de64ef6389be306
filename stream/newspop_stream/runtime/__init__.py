"""What every driver needs around the engine.

A driver brings events in: the Kafka worker, or the journal of `newspop run`. Both use `runtime.Runtime`, which applies
their batches and runs the timers, the heartbeat and learning. `replay.Replay` does the same for a recording, by the
recording's own clock.
"""
