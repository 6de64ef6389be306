"""`newspop run` with no servers: the engine in this process, and its data folder."""
