"""Let a package export names without importing their modules until they are used.

scikit-learn and numba take seconds to import, and the command line has to start at once.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def lazy_exports(
    package: str, module_of: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """The package's `__getattr__`, `__dir__` and `__all__` (PEP 562). Module names are relative to the package."""

    def get_attribute(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(module_of[name], package), name)

    def list_attributes() -> list[str]:
        return sorted({*vars(import_module(package)), *module_of})

    return get_attribute, list_attributes, sorted(module_of)
