"""Commands that read a live store, or manage its model."""
