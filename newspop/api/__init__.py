"""The HTTP API. `server` runs the application that `app` builds from `routes`.

- What it is given: `backend` and `settings`.
- Before a route: `guard` checks requests, `tokens` keeps the writers' token, `refusals` counts refused events.
- What routes share: `view` of the store, `paging` of boards, `feeds` (RSS and JSON Feed), `schemas` and `cache`.
"""
