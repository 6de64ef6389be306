"""Tell other servers when an item enters the first places, or is likely to be a hit."""
