"""Send the engine events in real JSON, and look at what it made of it.

Every time here is in milliseconds since START, so that `at=HORIZON + 1` reads like the rule.
"""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from newspop.files.row_events import Line
from newspop_models.scorer import Scorer
from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.messages.schema import decode_feedback, decode_news
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.replay import BATCH_SIZE, Replay
from newspop_stream.stores.protocol import OffsetUpdate

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
HORIZON, GRACE, WINDOW, TOMBSTONE_LIFE = 48 * HOUR, 6 * HOUR, 72 * HOUR, 30 * DAY

_START = datetime(2024, 1, 1, tzinfo=UTC)
START = int(_START.timestamp()) * 1000
ORIGIN = Line("scenario", 0)
PREDICTED = 10


class TitleModel:
    """Predicts the title, if that is a number, and PREDICTED otherwise."""

    def predict(self, items):
        return np.array([float(title) if title.isdigit() else PREDICTED for title in items.title], float)


class NoGrowth:
    """Forecasts the larger of the prediction and the count, which keeps the rules' tests plain."""

    def predict(self, trails):
        return np.maximum(trails.predicted, trails.counts())


TITLE_MODEL = TitleModel()


def scorer_with(model, forecaster=None):
    return replace(Scorer.unlearned(HORIZON / 1000, model), forecaster=forecaster or NoGrowth())


def iso(at):
    return (_START + timedelta(milliseconds=at)).isoformat().replace("+00:00", "Z")


def _json(fields):
    times = {name: iso(at) for name, at in fields.items() if name.endswith("_at") and isinstance(at, int)}
    return json.dumps(fields | times).encode()


def news(id="a", *, at=0, **fields):
    return decode_news(None, _json({"id": id, "title": "Title", "topic": "news"} | fields), START + at, ORIGIN)


def feedback(id="a", *, at, **fields):
    """A reading with a `url` has no id."""
    return decode_feedback(None, _json(fields if "url" in fields else {"id": id} | fields), START + at, ORIGIN)


class Scenario:
    """Events are replayed when a test first looks at the result, or runs the clock with `until`."""

    def __init__(self, store, run, *, model=TITLE_MODEL, forecaster=None, batch_size=BATCH_SIZE, **rules):
        self.store, self.run = store, run
        self.engine = Engine(store, Rules(**rules), scorer_with(model, forecaster))
        self._replay = Replay(self.engine, batch_size)
        self._pending = []
        self._outcomes = []

    def send(self, *events):
        self._pending += events
        return self

    def news(self, *arguments, **fields):
        return self.send(news(*arguments, **fields))

    def feedback(self, *arguments, **fields):
        return self.send(feedback(*arguments, **fields))

    def until(self, at):
        """Run the clock to this time, inclusive."""
        return self._play(START + at)

    def read(self, partition, *events, to, among):
        """Read one partition up to a time, as a worker does. `among` names all that are consumed."""
        start = self.run(self.store.progress()).offsets.get(partition)
        update = OffsetUpdate(partition, start, (start or 0) + len(events), START + to)
        self._outcomes.append(self.run(self.engine.apply(Batch(events, [update], among, max_due=None))))

    def item(self, id="a"):
        (document,) = self._ask(self.store.records, [f"item:{id}"])
        return document and json.loads(document)

    def standing(self, id="a"):
        item = self.item(id)
        return item and (item["state"], item["score"])

    def board(self, topic="news", board="top"):
        return self._ask(self.store.ranked, board, [topic], 10_000)

    def topics(self):
        return self._ask(self.store.topics)

    def stats(self):
        return self._ask(self.store.stats)

    def stat(self, name):
        return int(self.stats().get(name, 0))

    def clock(self):
        return self._ask(self.store.progress).clock - START

    def examples(self):
        return [json.loads(example) for example in self._ask(self.store.examples, 10_000)[1]]

    def learned(self):
        return [(example["id"], example["count"]) for example in self.examples()]

    def changes(self):
        return [change for outcome in self._played() for change in outcome.changes]

    def history(self, id="a"):
        """An item's changes, as (at, state, score)."""
        millisecond = timedelta(milliseconds=1)
        return [((c.at - _START) // millisecond, c.state, c.score) for c in self.changes() if c.id == id]

    def rejections(self):
        return [rejection.reason for outcome in self._played() for rejection in outcome.rejections]

    def _ask(self, question, *arguments):
        self._played()
        return self.run(question(*arguments))

    def _played(self):
        if self._pending:
            self._play(None)
        return self._outcomes

    def _play(self, until):
        events = sorted(self._pending, key=lambda event: event.arrival)
        assert not events or events[0].arrival > (self._replay.time or 0), "the clock is past this event"
        assert not events or until is None or events[-1].arrival <= until, "an event comes after `until`"
        self._pending = []

        async def play():
            return [outcome async for outcome in self._replay.run(events, until)]

        self._outcomes += self.run(play())
        return self
