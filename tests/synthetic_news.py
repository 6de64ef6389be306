"""News in which volcanoes are the rare hits."""

import csv
from datetime import UTC, datetime

import numpy as np

HOUR = 3600
START = datetime(2021, 1, 1, tzinfo=UTC).timestamp()


def news(size, topic="world", hit="Volcano", seed=0):
    """Columns, with an item every hour."""
    chance = np.random.default_rng(seed)
    is_hit = chance.random(size) < 0.15
    places = chance.choice(["harbour", "valley", "island", "forest"], size)
    subjects = np.where(is_hit, hit, "Committee" if hit == "Volcano" else "Volcano")
    return {
        "id": [f"{hit}-{seed}-{number}" for number in range(size)],
        "title": [
            f"{subject} in the {place} {n}" for n, (subject, place) in enumerate(zip(subjects, places, strict=True))
        ],
        "topic": [topic] * size,
        "source": chance.choice(["Daily", "Herald", "Post"], size).tolist(),
        "published_at": [iso(START + number * HOUR) for number in range(size)],
        "count": np.where(is_hit, chance.integers(400, 600, size), chance.integers(0, 20, size)).tolist(),
    }


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def write_history(path, *tables):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(tables[0])
        for table in tables:
            writer.writerows(zip(*table.values(), strict=True))
    return path
