"""newspop: real-time news popularity scoring."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from newspop.offline.replaying import replay
    from newspop.query.explanations import explain

__all__ = ["explain", "replay"]

_HOMES = {"explain": "newspop.query.explanations", "replay": "newspop.offline.replaying"}


def __getattr__(name: str) -> Any:
    """Imported on first use, which keeps the command line quick to start."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
