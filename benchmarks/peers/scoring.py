"""The event and the river model that every per-event peer uses."""

import os
from datetime import datetime
from math import expm1, log1p

from pydantic import BaseModel
from river import feature_extraction, linear_model

from benchmarks.traffic import read_history

KAFKA, REDIS, TOPIC, PREFIX = (os.environ[f"PEER_{name}"] for name in ("KAFKA", "REDIS", "TOPIC", "PREFIX"))


class News(BaseModel):
    id: str
    title: str
    topic: str
    headline: str = ""
    source: str = ""
    url: str = ""
    published_at: datetime


_model = feature_extraction.BagOfWords() | linear_model.LinearRegression()
for _row in read_history(os.environ["PEER_HISTORY"])[:2000]:
    _model.learn_one(f"{_row['title']} {_row['headline']} {_row['source']}", log1p(float(_row["count"])))


def predict(news: News) -> float:
    return expm1(min(_model.predict_one(f"{news.title} {news.headline} {news.source}"), 30))
