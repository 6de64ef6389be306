"""From the JSON that users send to events: the schema, field mapping, and times and numbers as people write them."""
