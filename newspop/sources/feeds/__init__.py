"""News from RSS, Atom and JSON feeds, lists of them, and Google News searches.

`collector` schedules the polls of each `feed`. A poll goes through:

1. `fetching`, which gets the bytes, from the hosts that `addresses` allows.
2. `parsing`, which makes entries of them.
3. `items`, which gives each entry an id, and merges what several feeds say of one item.
4. `outbox`, which sends the events.

`settings` has the subscriptions and limits, and `google_news` makes a subscription of a search.
"""
