"""The route for one item, with its history and its explanation."""

import asyncio
from datetime import datetime
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from newspop.api.schemas import Copy, Effect, Estimate, Item, Reply, problems
from newspop.api.view import View, document_of
from newspop.query.explanations import effects_on
from newspop.query.items import find_items
from newspop_models.data.ages import NO_POSITION, POINT_SIZE
from newspop_stream.events import MAX_ID_CHARS
from newspop_stream.rules.identity import canonical_url
from newspop_stream.times import to_datetime


class Reading(Reply):
    age_seconds: float
    count: float
    position: float | None


class Forecast(Estimate):
    age_seconds: float


class ItemReport(Reply):
    item: Item
    now: datetime
    copies: list[Copy]
    readings: list[Reading]
    """The count as it grew, thinned, up to the horizon."""
    forecasts: list[Forecast]
    """The estimate at publication, and at each forecast age since."""
    effects: list[Effect]
    model_version: int | None
    """The serving version, which gave the effects."""


def router(view: View) -> APIRouter:
    routes = APIRouter(tags=["items"])

    @routes.get("/api/item", responses=problems(404))
    async def item(
        name: Annotated[str, Query(alias="id", max_length=MAX_ID_CHARS, description="The item's id, or its URL.")],
    ) -> ItemReport:
        """One item, its readings and forecasts so far, and what moved its score."""
        now = (await view.moment()).now
        (found,) = await find_items(view.store, [(name, canonical_url(name))])
        if found is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, f"no item in the window has the id {name}")
        version, scorer = await view.serving()
        points = (found.trail[start : start + POINT_SIZE] for start in range(0, len(found.trail), POINT_SIZE))
        return ItemReport(
            item=found,
            now=to_datetime(now),
            copies=view.duplicates.copies_of(document_of(found)),
            readings=[
                Reading(age_seconds=age, count=count, position=None if position == NO_POSITION else position)
                for age, count, position in points
            ],
            forecasts=[
                Forecast(age_seconds=age, score=score, low=low, high=high, p_hit=p_hit)
                for age, score, low, high, p_hit in found.past_estimates
            ],
            effects=await asyncio.to_thread(effects_on, found, scorer),
            model_version=version,
        )

    return routes
