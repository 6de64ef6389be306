"""The model that is measured: the default one, with all its parts, from real texts and synthetic readings."""

import json
import random

from benchmarks import traffic
from newspop.files.opening import FileOptions
from newspop.offline.training import fit, read_examples
from newspop_models.forecast.growth import BoostedGrowth
from newspop_models.forecast.next_hour import BoostedGain
from newspop_models.model_file import dump_scorer
from newspop_stream.rules.settings import Rules
from newspop_stream.times import HOUR, MINUTE, format_time

_START = 1_600_000_000_000
_READING_HOURS = (0.2, 0.5, 1, 2, 4, 8, 16, 30, 48)


def train(history, size, model):
    """Writes the model, and returns the settled items that it was fitted on."""
    recording = model.with_name("synthetic-readings.jsonl")
    counted = traffic.with_counts(history)[:size]
    recording.write_text("".join(json.dumps(event) + "\n" for event in _events(counted)))
    examples = read_examples([recording], Rules(forecast=False), FileOptions())
    # The hourly trees must serve even if they predict made-up readings no better than the fixed curve.
    scorer = fit(examples, Rules(), hourly=BoostedGain())
    if not isinstance(scorer.forecaster, BoostedGrowth):
        raise RuntimeError(f"{len(examples)} items gave no forecaster: use a longer history")
    model.write_bytes(dump_scorer(scorer))
    return examples


def _events(history):
    """Each count rises to the history's own on an S-curve, which the unlearned models do not expect."""
    rng, events = random.Random(0), []
    for number, row in enumerate(history):
        published, half_time = _START + number * MINUTE, rng.lognormvariate(0.5, 0.5)
        [item] = traffic.news([row], 1, number, published)
        events.append((published, item))
        for hours in _READING_HOURS:
            at, share = published + round(hours * HOUR), (1 + (half_time / 48) ** 2) / (1 + (half_time / hours) ** 2)
            count = round(float(row["count"]) * share)
            events.append((at, {"id": item["id"], "count": count, "observed_at": format_time(at)}))
    return [event for _, event in sorted(events, key=lambda pair: pair[0])]
