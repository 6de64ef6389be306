"""The engine: load what a batch touches, decide by the rules, commit in one write."""
