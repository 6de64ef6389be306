"""Rules 1 and 2: from readings to a count, and what a platform's silence means."""
