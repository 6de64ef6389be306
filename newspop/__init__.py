"""newspop: real-time news popularity scoring."""
