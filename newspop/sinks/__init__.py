"""Where collected and posted events go, each batch together with its source's checkpoint.

`protocol` defines a sink. `kafka` (with `kafka_checkpoints`) and `recording` are two, and `newspop.live.embedded` has
the one of `run`. `tables` is for checkpoints that are too large to save whole each time.
"""
