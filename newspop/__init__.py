"""newspop: real-time news popularity scoring."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from newspop.explaining import explain

__all__ = ["explain"]


def __getattr__(name: str) -> Any:
    """Imported on first use, which keeps the command line quick to start."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from newspop import explaining

    return explaining.explain
