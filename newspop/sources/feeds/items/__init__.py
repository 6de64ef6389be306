"""From entries to items, across polls and across feeds.

`identity` gives each entry its id, with `matching` to recognise those seen before. `merging` makes one item of the
entries that share an id, and `joining` finds the publisher's link for an opaque one. `memory` holds the state.
"""
