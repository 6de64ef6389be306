from math import ceil, floor

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.query.stores import Location

_SHOWN_EFFECTS = 12


@click.command(cls=Command)
@click.argument("item_id", metavar="ID")
@options.as_json("Print the item and all its effects.")
@options.location
def explain(item_id: str, as_json: bool, location: Location) -> None:
    """Show which words, source and feedback moved an item's score.

    A factor of 2 means that one plus the score is twice what it would be without that part.
    """
    import json

    from newspop.query import explanations
    from newspop.tables import Table, print_tables

    explanation = explanations.explain(item_id, *location)
    item, version = explanation.item, explanation.model_version
    if as_json:
        print(json.dumps(item | {"model_version": version, "effects": [e._asdict() for e in explanation.effects]}))
        return
    standing = item["state"] if item["score"] is None else f"{item['state']} {item['score']:,.1f}"
    if item["low"] is not None:
        standing += (
            f", 80% between {floor(item['low']):,} and {ceil(item['high']):,}, {item['p_hit']:.0%} likely to be a hit"
        )
    basis = f"the factors are by version {version} of the model" if version else "from its source's typical count"
    rows = [[kind, what[:60], f"{factor:.2f}"] for kind, what, factor in explanation.effects[:_SHOWN_EFFECTS]]
    table = Table(item["title"][:200], ["cause", "", "factor"], rows, text_columns=2)
    print_tables([table], [standing, f"predicted {item['predicted']:,.1f} on arrival; {basis}"])
