"""The ranking rules: pure code, with the clock passed in."""
