"""Features, estimators and metrics: arrays in, arrays out."""
