"""What several routes' requests and replies have in common."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from newspop_stream.rules.item import State
from newspop_stream.stores.keys import BOARDS


def _known_board(name: str) -> str:
    if name not in BOARDS:
        raise ValueError(f"should be one of {', '.join(BOARDS)}")
    return name


BoardName = Annotated[str, AfterValidator(_known_board), Field(json_schema_extra={"enum": [*BOARDS]})]


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Problem(Reply):
    detail: str


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem} for status in statuses}


class Estimate(Reply):
    score: float | None
    """The best current estimate of the count at the horizon."""
    low: float | None = None
    high: float | None = None
    p_hit: float | None = None
    """The chance that it becomes a rare hit."""


class Item(Estimate):
    id: str
    title: str
    headline: str | None
    topics: list[str]
    source: str | None
    url: str | None
    """As its publisher gave it: check the scheme before you make it a link."""
    published_at: datetime
    state: State
    predicted: float
    """From the item alone, before any feedback."""
    count: int | float | None
    next_hour: float | None = None
    """The typical gain in the next hour, which is not a mean."""
    partial: bool
    version: int


class Copy(Reply):
    """The same story from another outlet."""

    id: str
    title: str
    source: str | None
    url: str | None
    score: float | None


class Effect(Reply):
    kind: str
    """`word`, `source`, `url`, `feedback` or `silence`."""
    what: str
    factor: float
    """One plus the score with it, over one plus the score without it."""
