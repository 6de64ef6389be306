"""What the models take as input.

- `items`: a table of items as they were published.
- `fields`, `spellings`: how a field's text, time or number is read. The stream reads its messages with these too.
- `ages`: the forecast ages, and one item's trail, which is its time series of counts.
- `trails`: many trails as arrays.
- `training_set`: settled items, with their trails and final counts.
"""
