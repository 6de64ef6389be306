"""The README and the docs agree with the program: their examples run or parse, and what they name exists."""

import csv
import re
import shlex
import shutil
from contextlib import chdir
from datetime import UTC, datetime
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click
import pytest
from standardwebhooks import Webhook

from newspop.cli import cli, config
from newspop.files.recording import FileReader
from newspop_stream.times import HOUR
from tests import post_samples, servers, synthetic_news
from tests.in_process import run
from tests.servers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
RESEARCH = ROOT / "docs/research"
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PACKAGES = [ROOT / "stream/newspop_stream", ROOT / "models/newspop_models"]
USERS_OWN = {"views.py"}
OTHER_PROGRAMS = ("--profile", "redis-server", "kubernetes-validate", "python -m")

# An experiment's example runs with these added, since in full it takes minutes.
SHORTER = {
    "prediction": "--models source,svm+under --repeats 2",
    "ranking": "--models time,source --repeats 2",
    "pool": "--models time,source --repeats 2 --step 12h",
    "hourly": "--models last-hour,linear",
    "newsworthiness": "--models nb@lengths --folds 2 --no-tagger",
}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return [code for named, code in FENCE.findall(page.read_text()) if named == language]


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda page: page.name)


def prose(page):
    return FENCE.sub("", page.read_text())


def commands(page):
    lines = [line for code in blocks(page, "sh") for line in code.replace("\\\n", " ").splitlines()]
    split = [shlex.split(line, comments=True) for line in lines if line.startswith("newspop ")]
    return [[word for word in words[1:] if word != "&"] for words in split]


def every_command(command=cli):
    yield command
    for inner in getattr(command, "commands", {}).values():
        yield from every_command(inner)


def parse(arguments):
    command = cli
    while isinstance(command, click.Group):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context(command.name, arguments)


def needs_no_server(arguments):
    offline = arguments[0] in {"init", "train", "predict", "replay", "evaluate", "experiment", "import"}
    return offline and not {"--serve", "--redis"} & set(arguments)


def write_recordings():
    history = synthetic_news.news(240, topic="economy")
    synthetic_news.write_history(Path("history.csv"), history)
    news = {name: column for name, column in history.items() if name != "count"}
    readings = [
        (item, synthetic_news.iso(synthetic_news.START + (n + age) * synthetic_news.HOUR), count * age // (age + 2))
        for n, (item, count) in enumerate(zip(history["id"], history["count"], strict=True))
        for age in (1, 2, 4, 48)
    ]
    feedback = dict(zip(("id", "observed_at", "count"), zip(*readings, strict=True), strict=True))
    synthetic_news.write_history(Path("news.csv"), news)
    synthetic_news.write_history(Path("feedback.csv"), feedback)
    rows = [dict(zip(t, row, strict=True)) for t in (news, feedback) for row in zip(*t.values(), strict=True)]
    post_samples.write_rows("recording.jsonl", rows)
    incident = [
        {"id": "a1", "title": "Volcano wakes", "topic": "economy", "published_at": "2026-01-01T00:00Z"},
        {"id": "a1", "count": 40, "observed_at": "2026-01-01T12:00Z"},
    ]
    post_samples.write_rows("incident.jsonl.gz", incident)
    Path("newspop-data/journal").mkdir(parents=True)
    shutil.copy("incident.jsonl.gz", "newspop-data/journal/2026-01-01.jsonl")


def write_uci():
    Path("News_Final.csv").write_text(
        "IDLink,Title,Headline,Source,Topic,PublishDate,SentimentTitle,SentimentHeadline,Facebook,GooglePlus,LinkedIn\n"
        "1,Volcano wakes,It smokes,Daily,economy,2016-02-28 14:03:00,0,0,144,2,1\n"
    )
    with Path("Facebook_Economy.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["IDLink", *(f"TS{n}" for n in range(1, 145))], [1, *range(1, 145)]])


@pytest.fixture(scope="module")
def samples(tmp_path_factory, posts_model):
    """Small synthetic files, under the names that the docs use."""
    folder = tmp_path_factory.mktemp("samples")
    with chdir(folder):
        write_recordings()
        write_uci()
        post_samples.write_labelled("labelled.csv")
        post_samples.write_rows("posts.jsonl", [post_samples.post("p1")])
        Path("hu-liu-lexicon").mkdir()
        Path("hu-liu-lexicon/positive-words.txt").write_text("purr\n")
        Path("hu-liu-lexicon/negative-words.txt").write_text("kill\n")
        Path("views.py").write_text(blocks(ROOT / "docs/feedback-sources.md", "python")[0])
        shutil.copy(posts_model, "posts.model")
        for name, same in {
            "HISTORY": "history.csv",
            "news.csv.gz": "news.csv",
            "feedback.csv.gz": "feedback.csv",
            "labelled-posts.csv.gz": "labelled.csv",
        }.items():
            shutil.copy(same, name)
        run("train", "history.csv", "--out", "model")
    return folder


@pytest.fixture
def _among_samples(samples, tmp_path):
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)


@pytest.mark.usefixtures("_among_samples")
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands_parse_and_those_that_need_no_server_run(page):
    for words in commands(page):
        arguments = [str(path) for word in words for path in (list(Path().glob(word)) if "*" in word else []) or [word]]
        parse(arguments)
        if arguments[0] == "experiment":
            run(*arguments, *SHORTER[arguments[1]].split(), "--jobs", 1)
        elif needs_no_server(arguments):
            run(*arguments)
        # The starter file names real services.
        config.DEFAULT_FILE.unlink(missing_ok=True)


@pytest.mark.usefixtures("_among_samples")
@pages_with("python")
def test_python_examples_run(page, tmp_path):
    secret, now = "whsec_" + "A" * 32, datetime.now(UTC)
    signature = Webhook(secret).sign("1", now, "{}")
    headers = {"webhook-id": "1", "webhook-timestamp": str(int(now.timestamp())), "webhook-signature": signature}
    with servers.redis_server(tmp_path) as url:
        run("replay", "incident.jsonl.gz", "--model", "model", "--redis", url)
        for code in blocks(page, "python"):
            given = {"secret": secret, "request_body": "{}", "request_headers": headers}
            exec(code.replace("redis://localhost:6379", url), given)


@pages_with("toml")
def test_settings_load(page):
    for code in blocks(page, "toml"):
        config.DEFAULT_FILE.write_text(code)
        defaults = config.read_defaults(config.DEFAULT_FILE, cli)["run"]
        assert defaults
        cli.commands["run"].make_context("run", [], default_map=defaults)


@pytest.mark.parametrize("page", ["reference.md", "posts.md"])
def test_example_events_are_accepted(page):
    Path("events.jsonl").write_text(lines := blocks(ROOT / "docs" / page, "json")[0])
    with FileReader(48 * HOUR, pytest.fail).merged([Path("events.jsonl")]) as events:
        assert len(list(events)) == len(lines.splitlines())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", prose(ROOT / "README.md")))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}


@each_page
def test_source_files_and_modules_exist(page):
    text = page.read_text()
    dashboard = ROOT / "newspop/dashboard"
    homes = [ROOT, *PACKAGES, dashboard, dashboard / "scripts"]
    files = re.findall(r"`([\w/]+\.(?:py|lua|js))`", text)
    places = re.findall(r"(?<![\w/])((?:deploy|tests|stream|models|newspop|benchmarks)/[\w/.-]*\w)", text)
    for path in {*files, *places} - USERS_OWN:
        assert any((home / path).exists() for home in homes), path
    for module in re.findall(r"\b(?:newspop_models|newspop_stream|newspop\.sinks|(?<=-m )benchmarks)[\w.]*\w", text):
        parent, _, name = module.rpartition(".")
        assert hasattr(import_module(parent), name) if name[0].isupper() else find_spec(module), module


def test_the_research_index_leads_to_every_research_page():
    linked = set(re.findall(r"\]\(([\w-]+\.md)", prose(RESEARCH / "README.md")))
    assert linked == {page.name for page in RESEARCH.glob("*.md")} - {"README.md"}


def test_the_papers_names_are_in_their_files():
    named = re.findall(r"\]\(([^)]+\.py)\): ((?:`\w+`(?:, )?)+)", prose(RESEARCH / "README.md"))
    assert named
    for path, names in named:
        defined = re.findall(r"^(?:class|def) (\w+)", (RESEARCH / path).read_text(), re.MULTILINE)
        assert set(re.findall(r"\w+", names)) <= set(defined), path


@pytest.mark.parametrize("page", [p for p in PAGES if p.name != "benchmarks.md"], ids=lambda page: page.name)
def test_options_and_variables_exist(page):
    options = [option for command in every_command() for option in command.params]
    known = {name for option in options for name in (*option.opts, *option.secondary_opts, option.envvar)}
    quoted = [text for text in re.findall(r"`([^`]+)`", prose(page)) if not text.startswith(OTHER_PROGRAMS)]
    named = {*re.findall(r"--[a-z][\w-]*", " ".join(quoted)), *re.findall(r"NEWSPOP_\w+", page.read_text())}
    assert named - known - {"--help"} == set()
