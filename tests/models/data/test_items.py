import json
import time
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newspop.api.routes.scoring import Draft
from newspop_models import Popularity
from newspop_models.data.fields import default_source
from newspop_models.data.items import as_item_table
from newspop_models.scorer import Scorer
from newspop_stream.engine.scoring.model_input import estimate_news, item_table_of
from newspop_stream.messages.schema import decode_news
from newspop_stream.rules.identity import canonical_url, host_of
from tests import synthetic_news
from tests.stream.scenario import ORIGIN, START

ROW = {"title": "Volcano erupts", "topic": "world", "published_at": "2021-01-05T10:00:00Z"}
ROWS = [
    ROW | change
    for change in (
        {},
        {"url": "https://WWW.Example.com:443/world/volcano?utm_source=x"},
        {"url": " example.com/volcano ", "source": " "},
        {"url": "https://example.com/", "source": " Herald\n"},
        {"title": "  Volcano  erupts\u00a0", "headline": "\tAsh falls. "},
        {"headline": "Ash falls. " * 200},
        {"topic": " Cafe\u0301 "},
        {"topic": ["World", "economy", "WORLD", ""]},
        {"published_at": "2021-01-05 10:00"},
        {"published_at": "2021-01-05T10:00:00.123456+05:30"},
        {"published_at": "Tue, 05 Jan 2021 10:00:00 EST"},
        {"published_at": "2021010510"},
        {"published_at": 20210105},
        {"published_at": 1609840800},
        {"published_at": 1609840800123},
        {"published_at": "1609840800"},
    )
]


def columns_of(row):
    return {name: [value] for name, value in row.items()}


def live(row):
    return decode_news(None, json.dumps({"id": 1, **row}).encode(), START, ORIGIN)


def plain(table):
    return asdict(table) | {"published": table.published.tolist()}


@pytest.mark.parametrize("row", ROWS)
def test_a_row_is_the_same_input_from_python_from_a_message_and_from_the_api(row):
    expected = plain(item_table_of([live(row)]))
    assert plain(as_item_table(columns_of(row))) == expected
    assert plain(item_table_of([Draft(**row).news(START)])) == expected


def test_a_data_frame_with_gaps_scores_as_its_rows_do_live():
    history = synthetic_news.news(300)
    model = Popularity().fit(history, history["count"])
    estimates = estimate_news(Scorer.unlearned(3600, model), [live(row) for row in ROWS])
    assert model.predict(pd.DataFrame(ROWS)).tolist() == [score for score, *_ in estimates]


def test_a_number_in_a_field_of_text_is_text():
    row = ROW | {"title": 1984, "topic": 7, "source": 24}
    assert plain(as_item_table(pd.DataFrame([row]))) == plain(item_table_of([live(row)]))


@pytest.mark.parametrize("moment", [pd.Timestamp("1970-01-02"), np.datetime64("1970-01-02", "ns"), 86_400])
def test_times_of_pandas_and_numpy_are_read(moment):
    assert as_item_table({"title": ["A"], "published_at": [moment]}).published.tolist() == [86_400]


@pytest.mark.parametrize("gap", [None, "", np.nan, pd.NA, pd.NaT, np.datetime64("NaT")])
def test_a_missing_time_is_now_and_missing_text_is_empty(gap):
    items = as_item_table({"title": ["A"], "published_at": [gap], "source": [gap], "topic": [gap]})
    assert items.published[0] == pytest.approx(time.time(), abs=60)
    assert (items.source, items.topics) == ([""], [[]])


def test_a_time_that_could_be_two_is_refused():
    with pytest.raises(ValueError, match="published_at: '01/02/2021' could be day/month or month/day"):
        as_item_table({"title": ["A"], "published_at": ["01/02/2021"]})


@given(st.lists(st.sampled_from(["https:", "//", "WWW.", "A.com", "é", ":80", *"/?#@:!"])).map("".join))
def test_the_default_source_is_the_host_of_the_items_link(url):
    assert default_source(url) == (host_of(canonical_url(url)) or "")
