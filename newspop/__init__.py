"""newspop: real-time news popularity scoring. The Python API is `replay` and `explain`, imported on first use.

- `cli`: arguments and terminal output.
- `offline`, `experiments`: the commands that work on files. `live`: those that keep running.
- `query`: boards, items and explanations, for the command line and the API alike.
- `sources` collect events, and `sinks` take them. `files` reads and writes users' files.
- `api`, `dashboard`, `webhooks` and `monitoring`: what other people and programs see.

The loose modules are small tools that these packages share.
"""

from typing import TYPE_CHECKING

from newspop_models.lazy import lazy_exports

if TYPE_CHECKING:
    from newspop.offline.replaying import replay as replay
    from newspop.query.explanations import explain as explain

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "replay": ".offline.replaying",
        "explain": ".query.explanations",
    },
)
