"""`newspop run` with no servers: the engine in this process, and its data folder.

`driver` writes each event to the `journal`, and applies it from there. `folder` holds the journal and the `snapshot`
files, and undoes a wrong wall clock by `restamping`. `remote` lets other commands reach the store.
"""
