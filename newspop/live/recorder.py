"""Save the input topics as a recording."""

import gzip
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from newspop.files.row_events import FORMAT_FIELD, FORMAT_VERSION
from newspop.live.shutdown import until_signalled
from newspop.terminal import progress
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import Deletion
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.client.records import arrival_of
from newspop_stream.kafka.client.topic_reader import open_topic_reader
from newspop_stream.kafka.client.topics import present
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.messages.schema import decode_news, json_object
from newspop_stream.times import format_time, wall_time


async def record(
    cluster: Cluster, inputs: InputTopics, mapping: FieldMapping, out: Path, since: int | None, until: int | None
) -> Counter[str]:
    """Counts each kind, and `unreadable`. Rows are written as they come, so a crash keeps them."""
    saved = Counter[str]()
    with until_signalled():
        async with open_topic_reader(cluster, (await present(cluster, inputs)).topics) as browser:
            with _created(out) as file, progress("recording", None):
                async for records in browser.between(since, until):
                    for record in records:
                        kind = inputs.kinds[record.topic]
                        try:
                            file.write(
                                b"".join(msgspec.json.encode(row) + b"\n" for row in _rows(record, kind, mapping))
                            )
                        except BadEvent:
                            kind = "unreadable"
                        saved[kind] += 1
                    file.flush()
    return saved


def _created(path: Path) -> Any:
    try:
        return gzip.open(path, "xb") if path.suffix == ".gz" else path.open("xb")
    except OSError as error:
        raise NewspopError(f"cannot write {path}: {error.strerror}") from None


def _rows(record: Any, kind: str, mapping: FieldMapping) -> list[dict[str, Any]]:
    """A message keeps its own fields and gains ours, so it replays with the mapping or without."""
    arrival = arrival_of(record, wall_time())
    if record.value is None and kind == "news":
        deletion = decode_news(record.key, None, arrival, record)
        assert isinstance(deletion, Deletion)
        by_link = [{"url": deletion.id, "deleted": True}] if deletion.link else []
        messages = [{"id": deletion.id, "deleted": True}, *by_link]
    else:
        messages = [mapping.completed(mapping.renamed(json_object(record.value or b"")))]
    # Workers ignore a count in news, but in a file it would make the row a history's.
    ours = {"type": kind, "received_at": format_time(arrival), FORMAT_FIELD: FORMAT_VERSION}
    return [{n: v for n, v in message.items() if (kind, n) != ("news", "count")} | ours for message in messages]
