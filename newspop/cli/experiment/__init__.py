"""The `newspop experiment` commands, with a module for each paper. Their work is in `newspop.experiments`."""

from newspop.cli.experiment import paper1, paper2, paper3
from newspop.cli.help import Group

experiment = Group(
    name="experiment",
    help="""Compare models on your data, as the three papers do.

    Each experiment prints its paper's tables. --json gives the figures instead, and --report writes a page.
    """,
    sections={
        "Paper 1, on highly popular news; give it a history or a recording": [
            paper1.prediction,
            paper1.ranking,
            paper1.pool,
        ],
        "Paper 2, on hourly clicks; give it a recording or link-hour rows": [paper2.hourly],
        "Paper 3, on newsworthy posts; give it labelled posts": [paper3.newsworthiness],
    },
)
