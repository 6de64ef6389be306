"""newspop: real-time news popularity scoring."""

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
