"""The commands that work on files: `train`, `predict`, `replay` and `evaluate`. Their work is in `newspop.offline`."""
