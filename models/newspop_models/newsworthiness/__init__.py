"""The default model for social posts.

- `model`: the estimator, `Newsworthiness`.
- `labels`, `information`: the checks, folds and feature ranking that it shares with paper 3's models.
"""

from typing import TYPE_CHECKING

from newspop_models.lazy import lazy_exports

if TYPE_CHECKING:
    from newspop_models.newsworthiness.model import Newsworthiness as Newsworthiness

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "Newsworthiness": ".model",
    },
)
