"""Read users' files as events, and write files.

Commands start at `opening`. It makes a `recording.FileReader`, which goes through:

1. `rows`: any format as rows, with `csv_parser`, `parquet` and `unpacking`.
2. `styles`: how the file writes dates and numbers.
3. `row_events`: rows as events.
4. `spool`: events in order of arrival.

`output` writes a file whole or not at all.
"""
