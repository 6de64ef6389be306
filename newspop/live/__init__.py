"""The processes that keep running: run, worker, serve, collect, record and the demo."""
