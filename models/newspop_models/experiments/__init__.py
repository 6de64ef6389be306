"""Experiments: splits in time order, the same for all models, and tests of the differences."""
