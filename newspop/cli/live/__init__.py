"""Commands that start and look after the running system."""
