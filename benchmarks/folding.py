"""What folding costs as the window grows, in CPU time, on synthetic titles: python -m benchmarks.folding"""

import random
import time
from collections.abc import Iterator
from itertools import accumulate, count, islice
from string import ascii_lowercase
from typing import Any

import psutil

from newspop.query.duplicates import DuplicateFinder

WINDOWS = (1_000, 10_000, 100_000)
SAMPLE = 1_000
PAGE = 30


def items(templated: bool) -> Iterator[dict[str, Any]]:
    """Words follow Zipf's law, and one item in ten repeats the one before. All are published at the same moment."""
    rng = random.Random(0)
    words = ["".join(rng.choices(ascii_lowercase, k=6)) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in count():
        if number % 10 != 1:
            title, lead = (" ".join(rng.choices(words, cum_weights=weights, k=size)) for size in (10, 25))
            title = f"Where to watch match {number}: channel, stream and odds" if templated else title
        yield {
            "id": str(number),
            "title": title,
            "headline": lead,
            "source": f"outlet {number % 50}",
            "url": f"https://example.com/{number}",
            "published_at": "2024-01-01T00:00:00Z",
            "score": 1.0,
        }


def microseconds(folder: DuplicateFinder, pages: list[list[dict[str, Any]]]) -> float:
    began = time.process_time()
    for page in pages:
        folder.fold(page)
    return (time.process_time() - began) / len(pages) * 1e6


def main() -> None:
    print(f"| Titles | Window | A new item, µs | {PAGE} known items, µs | Process, MB |\n|---|--:|--:|--:|--:|")
    for templated in (False, True):
        folder, stream, held = DuplicateFinder(), items(templated), 0
        for window in WINDOWS:
            for item in islice(stream, window - held):
                folder.fold([item])
            sample, held = list(islice(stream, SAMPLE)), window + SAMPLE
            new = microseconds(folder, [[item] for item in sample])
            known = microseconds(folder, [sample[start : start + PAGE] for start in range(SAMPLE - PAGE)])
            megabytes = psutil.Process().memory_info().rss / 1e6
            kind = "one template" if templated else "varied"
            print(f"| {kind} | {window:,} | {new:.0f} | {known:.0f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
