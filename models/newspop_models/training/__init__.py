"""Fitting a scorer, improving it in rounds, and measuring its accuracy."""
