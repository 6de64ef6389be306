import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.messages.mapping import FieldMapping

_SHOWN_CHARS = 200


@click.command(cls=Command)
@options.option("-n", "latest", type=click.IntRange(0), default=10, show_default=True, help="How many to show.")
@options.as_json("Print an object on a line for each.")
@options.option("--resend", is_flag=True, help="Send those that now parse back to their topics, once.")
@options.kafka
@options.prefix
@options.inputs
@options.mapping
def rejected(
    latest: int, as_json: bool, resend: bool, kafka: Cluster, prefix: str, inputs: InputTopics, mapping: FieldMapping
) -> None:
    """Show the latest bad messages, or send them again.

    Once --field and --set are right, restart the workers with them, and then run this with --resend.
    """
    import asyncio
    import json
    from collections import Counter, deque

    from newspop.terminal import counted, printable, remark
    from newspop_stream.kafka.client.dead_letters import DeadLetter, DeadLetters
    from newspop_stream.times import format_time

    rejects, shown, parses = (
        DeadLetters(kafka, prefix, inputs, mapping),
        deque[DeadLetter](maxlen=latest),
        Counter[bool](),
    )

    def note(some: list[DeadLetter]) -> None:
        shown.extend(some)
        parses.update(reject.problem is None for reject in some)

    async def read() -> None:
        async for some in rejects.pending():
            note(some)

    asyncio.run(rejects.resend(note) if resend else read())
    if resend:
        remark(f"sent {counted(parses[True], 'message')} again; {parses[False]:,} still bad, and kept")
        return
    for reject in shown:
        at, text = format_time(reject.timestamp), (reject.value or b"").decode(errors="backslashreplace")
        if as_json:
            fields = {name: getattr(reject, name) for name in ("topic", "partition", "offset", "reason", "problem")}
            print(json.dumps({"at": at, **fields, "value": text}))
        else:
            now = "" if reject.problem == reject.reason else f" (now: {reject.problem or 'parses'})"
            print(printable(f"{at} {reject.topic}:{reject.partition}@{reject.offset}: {reject.reason}{now}"))
            print(printable(f"  {text[:_SHOWN_CHARS]}"))
    advice = f"; {parses[True]:,} would now parse, and --resend sends them again" if parses[True] else ""
    remark(counted(parses.total(), "rejected message") + advice)
