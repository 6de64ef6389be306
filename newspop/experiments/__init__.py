"""Experiments on users' files: their data, tables and reports."""
