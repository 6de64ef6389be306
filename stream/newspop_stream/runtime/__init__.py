"""What every driver needs around the engine: timers, a heartbeat, the serving model, learning; and replay."""
