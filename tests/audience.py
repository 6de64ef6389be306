"""A synthetic audience that loves one subject, and may change its mind."""

import json
import random
from math import exp

from tests.stream.scenario import HOUR, MINUTE, feedback, iso, news

SUBJECTS = ["Volcano", "Budget", "Comet", "Harbour", "Election"]
GAP = 20 * MINUTE
READING_AGES = [round(hours * HOUR) for hours in (0.4, 0.9, 2, 5, 11, 23, 47)]


def rows(size, favourite=lambda number: "Volcano", *, seed=0, increments=False, ages=READING_AGES, delay=0):
    """News and feedback, with times in milliseconds, in order of arrival."""
    chance, made = random.Random(seed), []
    for number in range(size):
        at, subject = number * GAP, chance.choice(SUBJECTS)
        item = {"id": f"{seed}-{number}", "title": f"{subject} report {chance.randrange(50)}", "topic": "news"}
        made.append(item | {"source": chance.choice(["daily.example", "post.example"]), "at": at})
        final, total = chance.lognormvariate(5.5 if subject == favourite(number) else 3, 0.6), 0
        for age in ages:
            gain = round(final * (1 - exp(-age / (4 * HOUR))) * chance.uniform(0.9, 1.1)) - total
            total += max(gain, 0)
            value = {"delta": max(gain, 0)} if increments else {"count": total}
            made.append({"id": item["id"], "at": at + age + delay, "observed_at": at + age} | value)
    return sorted(made, key=lambda row: row["at"])


def events(*arguments, **settings):
    return [(news if "title" in row else feedback)(**row) for row in rows(*arguments, **settings)]


def write_recording(path, *arguments, **settings):
    dated = ({**row, "received_at": iso(row["at"]), "observed_at": None} for row in rows(*arguments, **settings))
    path.write_text("".join(json.dumps(row) + "\n" for row in dated))
    return path
