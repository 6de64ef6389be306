"""Hacker News: its stories as news, and their points as totals."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import aiohttp
import msgspec

from newspop.http_client import USER_AGENT
from newspop.sinks.protocol import Checkpoint, Message, Sink
from newspop.sources.front_page import FRONT_PAGE, FrontPage
from newspop.sources.links import is_web
from newspop.sources.reporting import watch_source
from newspop.sources.retries import FAULTS, Retries, cause_of
from newspop.sources.server_clock import ServerClock
from newspop.sources.text import from_html, from_text, shortened
from newspop_stream.errors import NewspopError
from newspop_stream.steady_clock import uptime
from newspop_stream.times import HOUR, MINUTE, SECOND, format_time

T = TypeVar("T")

PLATFORM = "hacker-news"
ID_PREFIX = "hn:"
_DISCUSSION = "https://news.ycombinator.com/item?id="
_LATE_FOR_FRONT_PAGE = 6 * HOUR
_CHECKPOINT_EVERY = 10 * MINUTE
_KINDS = ("story", "poll")
_LONGEST_WAIT = 2 * HOUR
_SHARE_OF_AGE = 1 / 8
_BATCH_SIZE = 50
_LEAD_CHARS = 1000
_FAILURES_IN_A_ROW = 3
_TIMEOUT_SECONDS = 30


class _Item(msgspec.Struct):
    type: str | None = None
    time: int | None = None
    title: str | None = None
    url: str | None = None
    text: str | None = None
    score: Annotated[int, msgspec.Meta(ge=0)] | None = None
    deleted: bool | None = None
    dead: bool | None = None


@dataclass
class _Story:
    published: int
    """Until it has been read, when we heard of it."""
    due: int = 0
    is_open: bool = False
    """Whether it has been sent, and still needs its last poll."""
    is_done: bool = False
    news: Message | None = None


class _State:
    """The stories that we follow, and what a restart needs to know of them."""

    def __init__(self, saved: Any, horizon: int, grace: int, now: int) -> None:
        if not isinstance(saved, dict):
            # The first checkpoints were only the list of open stories.
            oldest_sent = now - horizon - grace if saved is None else 0
            saved = {"open": saved or [], "checked": 0, "oldest_sent": oldest_sent}
            saved |= {"seen": [], "second_chances": [], "renamed": []}
        self.oldest_sent: int = saved["oldest_sent"]
        """No story from before this has been sent under its first time."""
        self.renamed: set[int] = set(saved["renamed"])
        self.stories = {number: _Story(published=now, due=now, is_open=True) for number in saved["open"]}
        self.front_page = FrontPage(
            late=min(_LATE_FOR_FRONT_PAGE, horizon // 2),
            horizon=horizon,
            checked=saved["checked"],
            seen=dict.fromkeys(saved["seen"], saved["checked"]),
            second_chances=dict(saved["second_chances"]),
        )
        self._saved = saved

    def item_id(self, number: int) -> str:
        """An item's publication never moves, so a second chance is another item."""
        return f"{ID_PREFIX}{number}:2" if number in self.renamed else f"{ID_PREFIX}{number}"

    async def send(self, messages: list[Message], sink: Sink) -> None:
        """Adds a checkpoint if there is something new to keep."""
        self.renamed &= self.front_page.second_chances.keys()
        state = {
            "oldest_sent": self.oldest_sent,
            "renamed": sorted(self.renamed),
            "open": sorted(number for number, story in self.stories.items() if story.is_open),
            "checked": self.front_page.checked,
            "seen": sorted(self.front_page.seen),
            "second_chances": [[number, at] for number, at in self.front_page.second_chances.items()],
        }
        is_recent = self.front_page.checked - self._saved["checked"] < _CHECKPOINT_EVERY
        if not messages or (is_recent and state == self._saved | {"checked": state["checked"]}):
            await sink.send(messages)
            return
        await sink.send(messages, Checkpoint(PLATFORM, state))
        self._saved = state


class _Failed(Exception):
    pass


class _Api:
    """One request at a time, with a pause after each."""

    def __init__(self, session: aiohttp.ClientSession, url: str, pause_seconds: float) -> None:
        self.retries = Retries("Hacker News", 10 * pause_seconds)
        self.clock = ServerClock()
        self._session = session
        self._url = url.rstrip("/")
        self._pause = pause_seconds

    async def get(self, path: str, shape: type[T], may_be_null: bool = False) -> T | None:
        try:
            async with self._session.get(f"{self._url}/{path}.json", allow_redirects=False) as response:
                response.raise_for_status()
                self.clock.observe(response.headers.get("Date", ""))
                value: T | None = msgspec.json.decode(
                    await response.read(), type=shape | None if may_be_null else shape
                )
        except (*FAULTS, msgspec.DecodeError, UnicodeError) as error:
            await self.retries.wait_after(error)
            raise _Failed(cause_of(error)) from None
        self.retries.reset()
        await asyncio.sleep(self._pause)
        return value


@dataclass
class HackerNews:
    url: str
    topics: Sequence[str]
    horizon: int
    grace: int
    every: int = 2 * MINUTE
    pause_seconds: float = 0.1

    async def run(self, sink: Sink, once: bool) -> None:
        reporter = watch_source("Hacker News", brings_news=True)
        saved = await sink.resume(PLATFORM)
        state = None
        timeout = aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)
        async with aiohttp.ClientSession(headers={"User-Agent": USER_AGENT}, timeout=timeout) as session:
            api = _Api(session, self.url, self.pause_seconds)
            while True:
                start = uptime()
                try:
                    top = await api.get("topstories", list[int]) or []
                    state = state or _State(saved, self.horizon, self.grace, api.clock.now())
                    await self._round(top, api, state, sink, once)
                    reporter.succeeded()
                except _Failed as failure:
                    if once:
                        raise NewspopError(f"cannot read Hacker News: {failure}") from None
                if once:
                    return
                await asyncio.sleep((start + self.every - uptime()) / SECOND)

    async def _round(self, top: list[int], api: _Api, state: _State, sink: Sink, once: bool) -> None:
        listed = dict.fromkeys(top + (await api.get("newstories", list[int]) or []))
        now = api.clock.now()
        state.front_page.update(top, now)
        stories = state.stories
        for number, story in list(stories.items()):
            if now > story.published + self.horizon + self.grace:
                story.is_open = False
                story.is_done = True
            if not story.is_open and number not in listed:
                del stories[number]
        for number in listed:
            stories.setdefault(number, _Story(now))
        positions = {number: position for position, number in enumerate(top, 1)}
        for number in top[:FRONT_PAGE]:
            stories[number].due = min(stories[number].due, now)
        wanted = [n for n, story in stories.items() if not story.is_done or n in state.front_page.arrivals]
        due = sorted((n for n in wanted if stories[n].due <= now), key=lambda n: stories[n].due)
        for first in range(0, len(due), _BATCH_SIZE):
            await self._poll(due[first : first + _BATCH_SIZE], positions, api, state, sink)
            # The rest stay due, and the next round has fresh positions for them.
            if not once and api.clock.now() > now + self.every:
                return

    async def _poll(self, numbers: list[int], positions: dict[int, int], api: _Api, state: _State, sink: Sink) -> None:
        messages: list[Message] = []
        outage = None
        for number in numbers:
            story = state.stories[number]
            try:
                item = await api.get(f"item/{number}", _Item, may_be_null=True)
            except _Failed as failure:
                story.due = api.clock.now()
                if api.retries.failures >= _FAILURES_IN_A_ROW:
                    outage = failure
                    break
            else:
                messages += _end_first_chance(number, state, item)
                messages += self._events(number, state, item, positions.get(number), api.clock.now())
                story.due = self._next_poll(story, api.clock.now())
        await state.send(messages, sink)
        if outage:
            raise outage

    def _events(self, number: int, state: _State, item: _Item | None, position: int | None, now: int) -> list[Message]:
        """The API lists a new story a moment before it has the item, which is null until then."""
        story = state.stories[number]
        if item is None or story.is_done:
            return []
        name = state.item_id(number)
        published = state.front_page.second_chances.get(number) or (item.time or 0) * SECOND
        if published:
            story.published = min(published, now)
        if item.deleted or item.dead:
            # One that was dead from the start may yet be vouched for.
            was_open = story.is_open
            story.is_open = False
            story.is_done = was_open or bool(item.deleted)
            return [{"type": "news", "id": name, "deleted": True}] if was_open else []
        horizon = story.published + self.horizon
        if item.type not in _KINDS or now > horizon + self.grace:
            story.is_open = False
            story.is_done = True
            return []
        title = from_text(item.title or "")
        if not (published and title):
            return []
        events: list[Message] = []
        news = {
            "type": "news",
            "id": name,
            "title": title,
            **({"headline": shortened(from_html(item.text), _LEAD_CHARS)} if item.text else {}),
            "url": item.url if is_web(item.url or "") else f"{_DISCUSSION}{number}",
            "topic": list(self.topics),
            "published_at": format_time(published),
        }
        if news != story.news:
            story.news = news
            events.append(news)
        if item.score is not None:
            reading = {"count": item.score, "platform": PLATFORM, "observed_at": format_time(now)}
            events.append({"type": "feedback", "id": name, **reading, **({"position": position} if position else {})})
            story.is_done = now >= horizon
        story.is_open = not story.is_done
        return events

    def _next_poll(self, story: _Story, now: int) -> int:
        """Points come ever more slowly, and so do polls, but one falls at the horizon."""
        wait = min(int((now - story.published) * _SHARE_OF_AGE), _LONGEST_WAIT)
        horizon = story.published + self.horizon
        return min(now + wait, horizon) if story.is_open or now < horizon else now + wait


def _end_first_chance(number: int, state: _State, item: _Item | None) -> list[Message]:
    """If a second chance starts, the story's first item is deleted, since it may still be on the boards."""
    if item is None or not item.time or item.deleted or item.dead:
        return []
    first_id = state.item_id(number)
    if not state.front_page.starts_second_chance(number, item.time * SECOND) or item.type not in _KINDS:
        return []
    state.stories[number].is_done = False
    if item.time * SECOND < state.oldest_sent:
        return []
    state.renamed.add(number)
    return [{"type": "news", "id": first_id, "deleted": True}]
