from pathlib import Path

import click

from newspop.cli import options
from newspop_stream.rules.settings import Rules


@click.command()
@options.files
@options.out("Where to write the model.")
@options.strict
@options.rules
def train(files: tuple[Path, ...], out: Path, strict: bool, rules: Rules) -> None:
    """Fit a model on histories or recordings.

    A history is a table of news with a count column. In a recording, an item's count is what the
    ranking rules make of its feedback.
    """
    import asyncio

    from newspop.files.output import replacing
    from newspop.terminal import counted, file_reader, merged_events, progress, remark, tracked
    from newspop.training import fit_default, settled_examples
    from newspop_models.model_file import dump_model
    from newspop_stream.times import SECOND

    with file_reader(rules.horizon, strict) as reader, replacing(out) as file:
        reader.undated = reader.now - rules.horizon
        with merged_events(reader, files) as events, progress("settling", len(events)) as advance:
            settling = settled_examples(tracked(events, advance), events.last_arrival, rules, reader.refuse)
            examples = asyncio.run(settling)
        with progress("fitting", None):
            file.write(dump_model(fit_default(examples), rules.horizon / SECOND))
        remark(f"fitted on {counted(len(examples), 'item')}; wrote {out}")
