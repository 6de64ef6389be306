"""Paper 1's three experiments: prediction, ranking and pool.

- `experiment`: runs one, from files to output. Start here.
- `topics`: reads the settled items of each topic.
- `results`: runs the trials, and makes the tables.
- `plots`: the figures of `--report`.
"""
