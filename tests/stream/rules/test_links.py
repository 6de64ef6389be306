"""Rule 7: feedback reaches its item however the link is spelled, and different articles stay apart."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newspop_stream.rules.identity import canonical_url
from newspop_stream.rules.links import LinkRules
from newspop_stream.rules.targets import MAX_ITEMS_PER_LINK
from tests.stream.scenario import GRACE, HORIZON, HOUR, WINDOW

SITE = "https://paper.example"
STORY = f"{SITE}/town/harbour-wall-to-be-raised"


def key(url, **settings):
    return LinkRules.of(**settings).key(canonical_url(url))


@pytest.mark.parametrize(
    "spelling",
    [
        f"{STORY}?ref=rss&maca=en-rss-1573&mod=rss_World",
        f"{STORY}?never_seen_before=4f&amp;CMP=share",
        f"{STORY}?campaign_id=9&instance_id=1234&user_id=77",
        f"{STORY}?feed_id=12&cid=345&publication_id=1&post_id=4&page=1",
        f"{STORY}-amp",
        f"{STORY}/amp/1",
        STORY.replace("https://", "https://google.com/amp/s/") + "%3famp",
        f"{STORY}/amp/",
        f"{STORY}.amp",
        f"{STORY}?outputType=amp",
        f"{STORY}/index.html",
        f"{STORY}/index.amp.html",
        f"{STORY};jsessionid=0A1B",
        f"{SITE}/amp/town//harbour%2Dwall-to-be-raised",
        f"{SITE}/(S(lit3py55t21z5v55vlm25s55))/town/harbour-wall-to-be-raised",
        *(STORY.replace("//", f"//{label}.") for label in ("m", "mobile", "amp", "www2")),
        STORY.replace("https://", "https://www.google.co.uk/amp/s/amp."),
        STORY.replace("https://", "https://paper-example.cdn.ampproject.org/v/s/www.") + "?amp_js_v=0.1&usqp=mq3",
    ],
)
def test_spellings_of_a_story(spelling):
    assert key(spelling) == key(STORY)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f"{SITE}/köln", f"{SITE}/k%C3%B6ln"),
        (f"{SITE}/köln", f"{SITE}/ko\u0308ln"),
        (f"{SITE}/%d1%8f", f"{SITE}/%D1%8F"),
        ("https://BÜCHER.example/a", "https://xn--bcher-kva.example/a"),
        (f"{SITE}/harbour", f"{SITE}/harbour?anything=app"),
        (f"{SITE}/?p=7", f"{SITE}/index.php?p=7&traffic_source=rss"),
        (f"{SITE}/read.php?t=7&sid={'a1' * 16}", f"{SITE}/read.php?PHPSESSID=x&t=7"),
        (f"{SITE}/find?q=a+b", f"{SITE}/find?q=a%20b"),
        (f"{SITE}/#/story/1", f"{SITE}/#!/story/1/?utm_source=x"),
        ("https://de.m.wikipedia.org/wiki/Hafen", "https://de.wikipedia.org/wiki/Hafen"),
        ("https://www.bbc.co.uk/sport/articles/c1ab23cd45eo", "https://bbc.com/sport/articles/c1ab23cd45eo.amp"),
        ("https://youtu.be/a1B2c3D4e5_?t=9", "https://m.youtube.com/watch?list=PL1&v=a1B2c3D4e5_"),
        ("https://youtube.com/shorts/a1B2c3D4e5_", "https://youtube.com/watch?v=a1B2c3D4e5_"),
    ],
)
def test_links_to_one_article(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    "template",
    [
        *(f"{SITE}/{rest}" for rest in ("?p={}", "#/story/{}", "#!story/{}", "a/b.php?x={}", "harbour?n={}")),
        *(f"{SITE}/news-from-the-council?{name}={{}}" for name in ("id", "articleId", "story", "nid", "ReleaseID")),
        f"{SITE}/media-and-public-affairs/B0000002/view.do?x={{}}",
        f"{SITE}/blog/index.php?e=a{{}}",
        f"{SITE}/news-and-views/meldung?tx_news_pi1[news]={{}}",
        f"{SITE}/podcast/id1200361736?i={{}}",
        f"{SITE}/article.php?ref=400{{}}",
        "https://youtube.com/embed/videoseries?list=PL{}",
        f"{SITE}/board.php?table={{}}&id=7",
        f"{SITE}/town/harbour-wall-{{}}",
        "https://edition{}.paper.example/town/harbour-wall-to-be-raised",
        "https://paper.example{}/town/harbour-wall-to-be-raised",
        "https://youtu.be/a1B2c3D4e5{}",
    ],
)
def test_different_articles_stay_apart(template):
    assert key(template.format(1)) != key(template.format(2))


@pytest.mark.parametrize(
    "template", ["/view?x={}", "/wiki?{}", "/town?x={}-wall-raised", "/?x={}", "/blog/index.php?e={}", "/%{}"]
)
def test_words_tell_articles_apart_where_the_path_does_not(template):
    assert key(SITE + template.format("fa")) != key(SITE + template.format("fb"))


@pytest.mark.parametrize("rest", ["/read.php?title=c%2B%2B+x", "/blog/index.php?e=harbour", "/a%3Fb%2525", "/#!a?p=1"])
def test_the_key_of_a_key_is_the_same(rest):
    assert LinkRules().key(key(SITE + rest)) == key(SITE + rest)


def test_a_host_is_not_cut_down_to_its_ending():
    assert [key(host) for host in ("amp.dev", "mobile.co.uk")] == ["amp.dev", "mobile.co.uk"]


@given(st.lists(st.sampled_from([*"/?#&=%.;!-", "amp", "xn--", "m.", "index.html", "é", "%ff", "%3f", "a", "1"])))
def test_any_link_has_a_key_that_can_be_stored(parts):
    assert key("paper.example" + "".join(parts)).encode().startswith(b"paper.")


def test_settings_overrule_the_patterns():
    assert key(f"{SITE}/?p=7&Lang=en", ignored=[("", "lang")]) == key(f"{SITE}/?p=7")
    for_one_site = {"kept": [("m.paper.example", "part")], "ignored": [("", "part")]}
    assert key(f"{STORY}?part=b", **for_one_site) == f"{key(STORY)}?part=b"
    assert key("other.example?part=b", **for_one_site) == "other.example"
    chain = [("c.example", "b.example"), ("a.example", "d.example"), ("www2.d.example", "c.example")]
    assert {key(f"{host}.example/x", same_sites=chain) for host in "abcd"} == {"a.example/x"}


def test_matching_is_wider_than_identity(s):
    s.news(None, url=f"{STORY}?ref=rss", title="Ours").news(None, url=f"{STORY}/amp", title="Theirs")
    s.feedback(url=f"{STORY}?CMP=x", at=1, delta=3)
    ids = [canonical_url(f"{STORY}?ref=rss"), canonical_url(f"{STORY}/amp")]
    assert [(s.item(id)["title"], s.item(id)["count"]) for id in ids] == [("Ours", 3), ("Theirs", 3)]


def test_routes_are_items_of_their_own(s):
    s.news(None, url=f"{SITE}/#/story/1").news(None, url=f"{SITE}/#/").feedback(url=SITE, at=1, delta=9)
    assert (s.item("paper.example#/story/1")["count"], s.item("paper.example")["count"]) == (None, 9)


def test_a_deletion_by_url_spares_other_spellings_and_their_feedback(s):
    s.news("a", url=STORY).news("b", url=f"{STORY}?ref=rss").news("c", url=f"{SITE}/c", aliases=[STORY])
    s.feedback(url=STORY, at=1, delta=1).news(None, at=2, url=STORY, deleted=True).feedback(url=STORY, at=3, delta=1)
    s.news("d", at=4, url=f"{STORY}/amp")
    assert {id: s.item(id)["count"] for id in s.board()} == {"b": 2, "c": 2, "d": 2}
    assert s.until(2 * WINDOW).news("again", at=2 * WINDOW + 1, url=STORY).board() == []


def test_aliases_bring_feedback_once_and_nothing_else(s):
    s.feedback(url=f"{SITE}/?p=7", at=0, delta=1).news("victim", at=0, url="other.example/x", title="Theirs")
    s.news(at=1, url=STORY, aliases=[f"{STORY}/amp", "other.example/x"]).feedback(url=STORY, at=2, delta=2)
    s.news(at=3, url=STORY, aliases=f"{SITE}/?p=7 {SITE}/index.php?p=7").news(at=4, url=STORY)
    s.feedback(url=f"{SITE}/?p=7", at=5, delta=4)
    assert (s.item()["count"], s.item("victim")["title"]) == (7, "Theirs")


@pytest.mark.parametrize(
    "aliases", [7, {"a": 1}, [None, 3, "", "Bob"], "x" * 5000, [f"a.example/{n}" for n in range(99)]]
)
def test_no_aliases_have_a_message_refused(s, aliases):
    assert s.news(aliases=aliases).board() == ["a"]


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_a_link_feeds_only_its_newest_items_and_the_others_are_not_learned_from(s, step):
    numbers = range(MAX_ITEMS_PER_LINK + 5)
    s.feedback(url=STORY, at=0, delta=1)
    for at, number in enumerate(numbers[::step], 100):
        s.news(number, at=at, published_at=number, url=STORY)
    s.news("alias", at=200, aliases=[STORY]).feedback(url=STORY, at=300, delta=5)
    for hour in range(1, 55):
        s.feedback(url=SITE, at=hour * HOUR, delta=1)
    assert s.until(HORIZON + GRACE + HOUR).learned() == [(str(number), 6) for number in numbers[5:]]
    assert s.news(None, at=WINDOW - HOUR, url=STORY, deleted=True).board() == ["alias"]


@pytest.mark.parametrize("batch_size", [1, 1000])
@pytest.mark.parametrize(("link_has_feedback", "unlearned"), [(False, 0), (True, 5)])
def test_an_item_that_is_crowded_out_is_whole_until_it_misses_a_reading(
    scenario_with, batch_size, link_has_feedback, unlearned
):
    s = scenario_with(batch_size=batch_size)
    numbers = range(MAX_ITEMS_PER_LINK + 5)
    for number in numbers:
        s.news(number, at=number, url=STORY)
    if link_has_feedback:
        s.feedback(url=STORY, at=HORIZON, count=0, platform="shares")
    for number in numbers:
        s.feedback(number, at=HORIZON + 100, count=7)
    assert s.until(HORIZON + GRACE + HOUR).learned() == [(str(number), 7) for number in numbers[unlearned:]]
