"""The standard library's CSV reader, for cells as long as an event may be.

`csv.field_size_limit` would change the limit for the whole program. The limit belongs to the `_csv` module, on which
`csv` is built, so we load a second instance of that module and set it there.
"""

from importlib.util import find_spec, module_from_spec
from typing import TYPE_CHECKING, Any

from newspop_stream.events import MAX_EVENT_BYTES


def _own_instance() -> Any:
    spec: Any = find_spec("_csv")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    import csv as _parser
else:
    _parser = _own_instance()

_parser.field_size_limit(MAX_EVENT_BYTES)

reader = _parser.reader
Error = _parser.Error
