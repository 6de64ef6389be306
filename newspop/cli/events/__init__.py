"""Commands that bring events in and take them out."""
