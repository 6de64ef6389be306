"""Finding near-duplicate items, which the boards fold into one entry."""
