import pytest

from newspop_models.duplicates import index as folding_index
from newspop_models.duplicates.index import MAX_CANDIDATES, StoryIndex
from newspop_models.duplicates.similarity import similarity, wording

STORM = "Storm closes the port of Bergen for a second day"
LEAD = "Ferries stayed in the port of Bergen on Tuesday as a storm swept the coast for a second day, officials said."
BOILERPLATE = "All the latest news of the day, gathered for you from many sources around the world."


def text(title, lead=None, source="Wire", hour=0):
    return wording(title, lead, source, hour * 3600)


def are_copies(one, other):
    assert similarity(one, other) == similarity(other, one)
    index = StoryIndex()
    index.add("one", one, None)
    index.add("other", other, None)
    return index.story_of("one") == index.story_of("other")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (STORM, STORM),
        (STORM, "Storm Closes Port of Bergen for Second Day | Post"),
        (STORM, "UPDATE 2-Storm closes the port of Bergen for a second day"),
        ("U.S. to reopen its embassy in Tarvia", "US to reopen embassy in Tarvia"),
        ("Шторм второй день не выпускает суда из порта", "Шторм уже второй день не выпускает суда из порта"),
        ("台風で横浜港が二日連続の閉鎖", "速報 台風で横浜港が二日連続の閉鎖"),
        ("तूफ़ान के कारण बंदरगाह दूसरे दिन भी बंद", "तूफ़ान के कारण बंदरगाह दूसरे दिन भी बंद रहा"),
    ],
)
def test_copies(one, other):
    assert are_copies(text(one), text(other, source="Post"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (STORM, "Storm closes the port of Oslo for a second day"),
        (STORM, "Storm closes Oslo port for a second day"),
        ("Widget 3.1 is released with a faster compiler", "Widget 3.2 released with a faster compiler"),
        ("Shares rise after the central bank's decision", "Shares fall after the central bank's decision"),
        ("Minister will resign over the harbour affair", "Minister won't resign over the harbour affair"),
        ("Rovers beat United in the final of the cup", "United beat Rovers in the final of the cup"),
        ("台風で横浜港が二日連続の閉鎖となる", "台風で神戸港が二日連続の閉鎖となる"),
        ("Morning briefing", "Morning briefing"),
        ("", ""),
        ("!!!", "!!!"),
    ],
)
def test_different_stories(one, other):
    assert not are_copies(text(one), text(other, source="Post"))


def test_wire_copy_under_a_new_title_is_known_by_its_lead():
    title = "Ferries stay in port as storm batters Bergen for second day"
    assert are_copies(text(STORM, LEAD), text(title, LEAD, "Post"))
    assert not are_copies(text(STORM), text(title, source="Post"))


def test_boilerplate_is_no_evidence():
    other = "Mayor opens the port of Bergen to cruise ships"
    for source in ("Wire", "Post"):
        assert not are_copies(text(STORM, BOILERPLATE), text(other, BOILERPLATE, source))


def test_a_recurring_title_is_a_new_story():
    title = "Five things to know today"
    assert are_copies(text(title, LEAD), text(title, LEAD, hour=1))
    assert not are_copies(text(title, LEAD), text(title, BOILERPLATE, hour=1))
    assert not are_copies(text("Ask HN: Who is hiring?"), text("Ask HN: Who is hiring?", hour=23))
    assert not are_copies(text(STORM), text(STORM, source="Post", hour=25))


def test_stories_do_not_chain():
    words = [f"w{a}{b}" for a in "abcde" for b in "abcdefgh"]
    index = StoryIndex()
    for start in range(30):
        index.add(str(start), text(" ".join(words[start : start + 10]), source=str(start)), None)
    sizes = [len(index.members(index.story_of(str(start)))) for start in range(30)]
    assert max(sizes) == 3


def test_a_template_costs_a_bounded_number_of_comparisons_and_hides_no_exact_copy(monkeypatch):
    calls, index = [], StoryIndex()
    monkeypatch.setattr(folding_index, "similarity", lambda *pair: calls.append(1) or similarity(*pair))
    titles = [f"Where to watch match {number} tonight: channel and odds" for number in range(2000)]
    for title in titles:
        index.add(title, text(title), None)
    assert len(calls) <= MAX_CANDIDATES * len(titles)
    assert len(set(map(index.story_of, titles))) == len(titles)
    for title in titles[::100]:
        index.add("copy", text(title, source="Post"), None)
        assert index.story_of("copy") == index.story_of(title)


def test_a_link_holds_a_story_together_while_any_item_has_it():
    index = StoryIndex()
    for name in "ab":
        index.add(name, text(name), "example.com/1")
    index.discard("a")
    index.add("c", text("c"), "example.com/1")
    assert list(index.members(index.story_of("b"))) == ["b", "c"]
    index.discard("b")
    index.discard("c")
    index.add("d", text("d"), "example.com/1")
    assert list(index.members(index.story_of("d"))) == ["d"]
