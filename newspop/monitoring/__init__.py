"""Whether all is well: the status that is read from a store, its Prometheus metrics, and a worker's probes."""
