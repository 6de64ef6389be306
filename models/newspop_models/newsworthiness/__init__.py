"""The default model for social posts."""
