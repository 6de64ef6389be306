"""Each worked example in docs/ranking.md is what the engine does. The results in the sentences come from the engine."""

import asyncio
import re

import pytest

from newspop_stream.stores.memory import MemoryStore
from tests.servers import ROOT
from tests.stream.scenario import HORIZON, HOUR, MINUTE, Scenario, feedback, news

PAGE = (ROOT / "docs/ranking.md").read_text()


def examples_under(heading):
    """The quoted paragraphs of a section, each on one line."""
    section = PAGE.split(f"# {heading}\n")[1].split("\n#")[0]
    quotes = re.findall(r"(?:^> .*\n)+", section, re.MULTILINE)
    return [" ".join(line.removeprefix("> ") for line in quote.splitlines()) for quote in quotes]


@pytest.fixture
def scenario_with():
    """With no model."""
    with asyncio.Runner() as runner:
        yield lambda **rules: Scenario(MemoryStore(), runner.run, model=None, **rules)


@pytest.fixture
def s(scenario_with):
    return scenario_with()


def test_the_count_adds_the_nearest_total_and_the_weighted_increments(scenario_with):
    s = scenario_with(weights={"bluesky": 2}).news()
    for hour, count in [(47, 90), (51, 130)]:
        s.feedback(at=hour * HOUR, count=count, platform="web")
    for hour, delta in [(1, 5), (2, 3), (49, 4)]:
        s.feedback(at=hour * HOUR, delta=delta, platform="bluesky")

    assert examples_under("1. The observed count") == [
        "`web` sends totals of 90 at 47 h and 130 at 51 h. "
        "`bluesky`, with weight 2, sends increments of 5 at 1 h, 3 at 2 h and 4 at 49 h. "
        f"The count is 90 + 2 \N{MULTIPLICATION SIGN} (5 + 3) = **{s.item()['count']}**."
    ]


def test_a_total_that_collapses_keeps_its_peak(s):
    s.news().feedback(at=46 * HOUR, count=5000).feedback(at=47 * HOUR, count=12).until(HORIZON)

    assert s.item()["partial"]
    assert f"as from {s.item()['count']:,} to 12, is a counter that restarted. It keeps its peak" in PAGE


def send_increments_to_a(s, hours):
    s.news("a").news("b")
    for hour in hours:
        s.feedback("a", at=hour * HOUR, delta=1)
    s.until(HORIZON)


def test_the_silence_of_a_live_platform_means_zero(s):
    send_increments_to_a(s, range(1, 49))

    assert not s.item("a")["partial"]
    assert examples_under("2. Silence") == [
        "A platform sends A an increment of 1 every hour, by `id`, and sends B nothing. "
        f"A counts **{s.item('a')['count']}** and B counts **{s.item('b')['count']}**."
    ]


def test_an_outage_makes_a_count_partial_and_silence_unknown(s):
    send_increments_to_a(s, [*range(1, 11), *range(20, 49)])

    assert s.item("a")["partial"]
    assert examples_under("Partial counts") == [
        "The same platform sends nothing between 10 h and 20 h. "
        f"A counts **{s.item('a')['count']}** and is `partial`. B is `{s.item('b')['state']}`."
    ]


def test_a_late_reading_revives_an_item(s):
    before = s.news().until(HORIZON).item()
    after = s.feedback(at=60 * HOUR, observed_at=47 * HOUR, count=7).item()

    assert examples_under("3. Order") == [
        f"An item has no feedback at 48 h, so it is `{before['state']}`. "
        "A total of 7, observed at 47 h, arrives at 60 h. "
        f"The item becomes `{after['state']}`, with **{after['score']:g}**."
    ]


def test_the_clock_follows_the_slowest_partition(s):
    partitions = ["news", "feedback"]
    s.read("news", news(), to=50 * HOUR, among=partitions)
    s.read("feedback", feedback(at=HOUR, count=1), to=40 * HOUR, among=partitions)

    assert s.item()["state"] == "forecast"
    assert examples_under("4. The clock") == [
        "News is read up to 50 h, but feedback only up to 40 h. "
        f"The clock says **{s.clock() / HOUR:g} h**, so the item has not settled."
    ]


def test_a_time_well_after_the_arrival_becomes_the_arrival(s):
    s.news("a", at=9 * HOUR, published_at=9 * HOUR + 4 * MINUTE)
    s.news("b", at=9 * HOUR, published_at=12 * HOUR)
    first, second = (s.item(id)["published_at"][11:16] for id in "ab")

    assert examples_under("5. Times") == [
        f"Two items arrive at 09:00, dated 09:04 and 12:00. They are published at **{first}** and **{second}**."
    ]


def test_the_latest_update_gives_the_text(s):
    s.news(at=2 * HOUR, published_at=0, updated_at=2 * HOUR, title="Rates rise")
    s.news(at=3 * HOUR, published_at=0, updated_at=HOUR, title="Rates may rise")

    assert examples_under("6. Edits") == [
        '"Rates rise", updated at 2 h, arrives before "Rates may rise", updated at 1 h. '
        f"The title stays **{s.item()['title']}**."
    ]


def test_an_id_is_the_canonical_url_and_feedback_goes_by_the_key(s):
    url = "https://www.example.com/story?p=1"
    mobile_url = "https://m.example.com/story?p=1"
    s.news(None, url=url).feedback(at=HOUR, url=mobile_url, count=5)
    (id,) = {change.id for change in s.changes()}

    assert examples_under("7. Identity") == [
        f"An item has no `id`, and the URL `{url}`. Its id becomes **{id}**. "
        f"A total of 5 for `{mobile_url}` makes its count **{s.item(id)['count']}**."
    ]


def test_an_item_that_left_the_window_stays_out(s):
    s.news().feedback(at=HOUR, count=1).news(at=100 * HOUR, published_at=100 * HOUR)
    left_at, state, _ = s.history()[-1]

    assert state == "expired"
    assert s.item() is None
    assert examples_under("8. The window") == [
        f"An item leaves at **{left_at / HOUR:g} h**. "
        "A feed serves it again at 100 h with a new date, and it stays out."
    ]


def test_with_no_model_an_item_scores_its_sources_typical_early_count(s):
    for id, count in [("a", 1), ("b", 7)]:
        s.news(id, source="Daily").feedback(id, at=HOUR, count=count)
    score = s.news("c", at=2 * HOUR, source="Daily").item("c")["score"]

    assert 0 < score - round(score) < 0.002
    assert examples_under("9. Cold start") == [
        "A source's two items have early counts of 1 and 7. "
        f"Its next item scores √(2 \N{MULTIPLICATION SIGN} 8) \N{MINUS SIGN} 1 = **{round(score)}**."
    ]
