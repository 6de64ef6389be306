from pathlib import Path

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.files.opening import FileOptions
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics


@click.command(cls=Command)
@options.files
@options.kafka
@options.option("--redate", is_flag=True, help="Shift every time so that the last event arrives now.")
@options.file_options
@options.prefix
@options.inputs
@options.horizon
@options.window
def publish(
    files: tuple[Path, ...],
    kafka: Cluster,
    redate: bool,
    file_options: FileOptions,
    prefix: str,
    inputs: InputTopics,
    horizon: int,
    window: int,
) -> None:
    """Send recordings or histories to the input topics.

    Workers rank only items that were published within the window. Use --redate for older files.
    """
    import asyncio
    from collections import Counter

    from newspop.files.opening import file_reader, merged_events
    from newspop.terminal import counted, progress, remark, tallied, tracked
    from newspop_stream.events import News, Post
    from newspop_stream.kafka.client import publisher
    from newspop_stream.rules.top_posts import POST_LIFE
    from newspop_stream.times import SECOND, format_duration, wall_time

    lives = {News: ("item", window), Post: ("post", POST_LIFE)}
    with file_reader(horizon, file_options) as reader, merged_events(reader, files) as events:
        now = wall_time()
        shift = (now - events.last_arrival) // SECOND * SECOND if redate else 0
        too_old = Counter(
            lives[type(event)]
            for event in events
            if isinstance(event, News | Post) and event.published + shift + lives[type(event)][1] < now
        )
        for (noun, life), number in too_old.items():
            advice = "" if redate else "; --redate moves the files to the present"
            remark(f"too old to be ranked (over {format_duration(life)}): {counted(number, noun)}{advice}")
        with progress("publishing", len(events)) as advance:
            sent = asyncio.run(publisher.publish(tracked(events, advance), kafka, inputs, shift, reader.refuse))
        remark(f"sent {tallied(sent)}")
