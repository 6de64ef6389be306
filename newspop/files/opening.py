"""Open users' files for a command, which shows its progress and their bad rows."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from newspop.terminal import counted, progress, remark
from newspop_stream.messages.mapping import OUR_OWN, FieldMapping

if TYPE_CHECKING:
    from newspop.files.recording import FileReader
    from newspop.files.spool import Spool


class FileOptions(NamedTuple):
    strict: bool = False
    mapping: FieldMapping = OUR_OWN


@contextmanager
def file_reader(horizon: int, file_options: FileOptions) -> Iterator["FileReader"]:
    """Reports bad rows as they come, and their number at the end."""
    from newspop.files.recording import FileReader

    reader = FileReader(horizon, remark, *file_options)
    yield reader
    if reader.skipped:
        remark(f"skipped {counted(reader.skipped, 'bad row')}")


@contextmanager
def merged_events(reader: "FileReader", paths: Sequence[Path]) -> Iterator["Spool"]:
    with ExitStack() as stack:
        with progress("reading", sum(path.stat().st_size for path in paths)) as reader.on_progress:
            spool = stack.enter_context(reader.merged(paths))
        yield spool
