"""The scorers that we compare with. Each does less per event than the worker: one ZADD and nothing else."""
