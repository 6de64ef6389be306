"""From a feed's bytes to its entries. Nothing here remembers earlier polls.

`pool` runs `entries.read_page` in other processes. `formats` reads XML and JSON. Each entry then gets its `dates`,
`topics`, publisher (`publishers`) and signature (`signatures`).
"""
