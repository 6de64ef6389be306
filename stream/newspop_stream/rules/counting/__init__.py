"""Rules 1 and 2: from readings to a count, and what a platform's silence means.

- `counts`: a tally for each platform, and their weighted sum. `totals`: one running total within a tally.
- `trail`: an item's time series of counts.
- `silence`: outages, and whether no feedback means 0. `traffic`: the daily counters that it goes by.
"""
