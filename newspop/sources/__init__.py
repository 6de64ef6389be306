"""Where events come from. A source has one method, `run(sink, once)`: see `protocol`.

- The sources: `feeds`, `bluesky`, `hacker_news` (with `front_page`), and `own` for a user's class.
- Running them: `retries` waits after a failure, `reporting` tells `status`, `server_clock` checks the time.
- Reading what they fetch: `links`, `text` and `keywords`.

A new source gets its options in `newspop.cli.options`.
"""
