import random
from types import SimpleNamespace

from newspop.live.embedded.driver import open_embedded
from newspop_stream.runtime.settings import Settings
from tests.post_samples import IDLE, NEWSWORTHY, post, text_of


def test_posted_posts_are_served_best_first_and_outlast_a_restart(portal, serve, tmp_path, post_scorer):
    def installation(model):
        return portal.wrap_async_context_manager(
            open_embedded(tmp_path / "data", Settings(post_model=model, frozen=True))
        )

    def client(embedded):
        return serve(SimpleNamespace(store=embedded.store, changes=list), embedded)

    rng = random.Random(0)
    # The best post is in more topics than are read at once, so the next best lie beyond them.
    everywhere = post("everywhere", topic=[f"t{n}" for n in range(30)])
    others = [post(f"p{n}", text_of(rng, False), topic=f"own{n}") for n in range(50)]
    scores, _ = post_scorer.scores([other["text"] for other in others])
    with installation(post_scorer) as embedded:
        http = client(embedded)
        sent = [everywhere, *others, {"id": 1, "text": IDLE, "topic": "T3"}, post("bad", topic=None)]
        assert http.post("/api/events", json=sent).json()["rejected"] == [{"index": 52, "reason": "topic is required"}]
        first, *rest = best = http.get("/api/posts", params={"limit": 5}).json()["posts"]
        assert (first["id"], first["text"], list(first["criteria"])) == (
            "everywhere",
            NEWSWORTHY,
            post_scorer.criteria_,
        )
        assert [found["score"] for found in rest] == sorted(scores.round(4), reverse=True)[:4]
        assert [found["id"] for found in http.get("/api/posts?topic=T3").json()["posts"]] == ["everywhere", "1"]
        assert http.get("/api/posts?topic=none").json()["posts"] == []
        assert http.get("/api/posts?limit=21").status_code == 422
        assert len(http.get("/api/overview").json()["post_topics"]) == 80
        assert "newspop_posts_total 52.0" in http.get("/metrics").text
    with installation(None) as embedded:
        reply = client(embedded).get("/api/posts", params={"limit": 5}).json()
        assert (reply["posts"], reply["scores_posts"]) == (best, False)
