import io
import json
import zipfile
from pathlib import Path

import pytest

import newspop
from newspop.files.row_events import Line, kind_of
from newspop.files.spool import Spool
from newspop.offline.post_models import holds_labelled_posts
from newspop_models.model_file import dump_scorer
from newspop_models.scorer import Scorer
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.messages.mapping import OUR_OWN
from newspop_stream.messages.schema import decode_post
from tests.in_process import refusal, rows_of, run
from tests.post_samples import IDLE, NEWSWORTHY, post, write_labelled, write_rows

AT = "2024-05-01T10:00:00Z"
NEWS = {"id": "a", "title": "Fair opens", "topic": "town", "published_at": AT}


@pytest.fixture
def recording():
    rows = [NEWS, post("idle", IDLE), post(7, topic=["Town", "weather"], url="https://social.example/7")]
    return write_rows("recording.jsonl", rows)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"id": None, "url": "https://social.example/1"}, "id is required"),
        ({"text": " "}, "text is required"),
        ({"text": {"en": "Floods"}}, "text: should be a valid string"),
        ({"topic": []}, "topic is required"),
        ({"url": "x" * 3000}, "url: .* at most 2048"),
        ({"published_at": "soon"}, "published_at: 'soon'"),
    ],
)
def test_a_bad_post_is_refused_with_its_cause(change, reason):
    with pytest.raises(BadEvent, match=reason):
        decode_post(None, json.dumps(post(1) | change).encode(), 0, Line("test", 1))


def test_a_row_with_text_is_a_post_unless_it_has_the_fields_of_another_kind():
    row = {"id": 1, "text": "Floods"}
    others = [{}, {"title": "Floods"}, {"delta": 1}, {"deleted": True}, {"delta": 1, "type": "Post"}]
    assert [kind_of(row | other, OUR_OWN) for other in others] == ["post", "news", "feedback", "news", "post"]


def test_posts_come_back_whole_from_a_spool_on_disk():
    posts = [decode_post(None, json.dumps(post(n)).encode(), 9 - n, Line("test", n)) for n in range(5)]
    spool = Spool(events_in_memory=2)
    for event in posts:
        spool.add(event)
    assert list(spool) == posts[::-1]
    spool.close()


def test_a_users_own_topic_may_have_the_name_of_ours_for_posts():
    inputs = InputTopics.of("blog", news=["blog.posts"])
    assert inputs.kinds == {"blog.posts": "news", "blog.feedback": "feedback"}
    with pytest.raises(NewspopError, match="--posts-topic"):
        inputs.topic_for("post")
    with pytest.raises(NewspopError, match="both feedback and posts"):
        InputTopics.of("blog", feedback=["likes"], posts=["likes"])


def test_replay_ranks_posts_with_their_criteria_beside_the_same_boards(recording, posts_model):
    command = "replay", recording, "--posts-model", posts_model
    boards = json.loads(run(*command, "--board", "posts", "--json").stdout)
    assert {topic: [p["id"] for p in posts] for topic, posts in boards.items()} == {
        "town": ["7", "idle"],
        "weather": ["7"],
    }
    best, idle = boards["town"]
    assert (best["text"], best["url"], best["published_at"]) == (NEWSWORTHY, "https://social.example/7", AT)
    assert best["score"] > 0.5 > idle["score"]
    assert best["criteria"]["wide_scope"] > 0.5 > best["criteria"]["personal"]
    assert newspop.replay(recording, posts_model=posts_model, board="posts") == boards

    shown = run(*command, "--board", "posts", "--topic", "Town", "-k", 1).stdout
    assert NEWSWORTHY in shown
    assert f"wide_scope {best['criteria']['wide_scope']:.0%}" in shown
    assert IDLE not in shown
    assert run(*command, "--json").stdout == run("replay", write_rows("news.jsonl", [NEWS]), "--json").stdout
    assert "no post is ranked" in run(*command, "--board", "posts", "--until", "2024-05-02T10:00:00Z").stderr
    run(*command, "--board", "posts", "--expect", "posts.txt", "--update")
    assert "differ" in run("replay", recording, "--board", "posts", "--expect", "posts.txt", status=1).stderr


def test_with_no_model_replay_says_once_that_posts_are_not_scored(recording):
    assert run("replay", recording, "--strict").stderr == "posts are not being scored: there is no --posts-model\n"
    assert run("replay", write_rows("news.jsonl", [NEWS])).stderr == ""


def test_a_table_of_posts_is_read_by_its_own_column_names(posts_model):
    Path("export.csv").write_text(f'Tweet ID,Body,When\n1,{IDLE},{AT}\n2,,{AT}\n3,"\x1b[2J{NEWSWORTHY}",{AT}\n')
    fields = [
        "--field=id=Tweet ID",
        "--field=text=Body",
        "--field=published_at=When",
        "--set=topic=x",
        "--set=type=post",
    ]
    found = run("check", "export.csv", *fields).stdout
    assert (
        f"posts: 2\n  published from {AT} to {AT}\n  topics: x (2)\nbad: 1\n  export.csv:3: text is required" in found
    )
    shown = run("replay", "export.csv", *fields, "--posts-model", posts_model, "--board", "posts").stdout
    assert shown.index(NEWSWORTHY) < shown.index(IDLE)
    assert "\x1b" not in shown


def test_train_and_predict_take_posts_under_other_column_names(recording):
    write_labelled("labelled.csv", "body,keep,score,personal")
    fields = "--field=text=body", "--field=relevant=keep"
    assert "60 posts (criteria: score, personal)" in run("train", "labelled.csv", *fields, "--out", "model").stderr
    Path("new.csv").write_text(f'body\n"{NEWSWORTHY}"\n={IDLE}\n')
    run("predict", "new.csv", "--model", "model", "--out", "out.csv", *fields)
    first, second = rows_of(Path("out.csv"))
    assert list(first) == ["id", "score", "score_criterion", "personal", "text"]
    assert (first["id"], second["id"], second["text"]) == ("2", "3", f"'={IDLE}")
    assert float(first["score"]) > 0.5 > float(second["score"])
    run("predict", recording, "--model", "model", "--out", "out.csv", "--strict")
    assert [row["id"] for row in rows_of(Path("out.csv"))] == ["idle", "7"]


def test_train_tells_labelled_posts_from_news_and_names_what_is_missing(recording):
    history = write_rows("history.jsonl", [NEWS | {"text": "The whole story", "relevant": 1, "count": 3}])
    assert not any(holds_labelled_posts(Path(file), OUR_OWN) for file in (history, recording))
    assert "no row has `relevant`" in refusal("train", write_labelled("a.csv", "text,label,b,c"), "--out", "model")
    assert "no recipe for labelled posts" in refusal("train", write_labelled("b.csv"), "--out", "model", "--recipe=rf")
    assert not Path("model").exists()


def test_a_model_of_the_wrong_kind_or_a_damaged_one_is_refused(recording, posts_model):
    Path("for-news").write_bytes(dump_scorer(Scorer.unlearned(48 * 3600)))
    assert "for news: give it to --model" in refusal("replay", recording, "--posts-model", "for-news")
    assert "for posts: give it to --posts-model" in refusal("replay", recording, "--model", posts_model)
    assert "no post to predict" in refusal(
        "predict", write_rows("n.jsonl", [NEWS]), "--model", posts_model, "--out", "o"
    )
    with zipfile.ZipFile(io.BytesIO(posts_model.read_bytes())) as whole, zipfile.ZipFile("damaged", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read("2.npy" if name == "0.npy" else name))
    assert "is damaged" in refusal("replay", recording, "--posts-model", "damaged")
