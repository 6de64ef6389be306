"""Reading a store: the boards, items, duplicates and explanations that the command line and the API both show."""
