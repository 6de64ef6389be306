"""Open a model file for the stream."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from newspop_models.data.items import Floats
from newspop_models.scorer import Scorer
from newspop_stream.errors import NewspopError
from newspop_stream.times import SECOND, format_duration


class ModelFile(NamedTuple):
    """A model for news: its file's content, and what that opens as."""

    data: bytes
    scorer: Scorer


@dataclass
class PostScorer:
    """A model for posts, from a file."""

    criteria_: list[str]
    scores: Callable[[Sequence[str]], tuple[Floats, Floats]]
    digest: str
    """The start of the file's SHA-256, by which workers are seen to differ."""


def open_model(data: bytes, name: str) -> Scorer | PostScorer:
    """Of either kind. `name` is for messages."""
    # scikit-learn takes a second to import, which a run with no model is spared.
    from newspop_models.model_file import BadModelFile, load_model

    try:
        model = load_model(data)
    except BadModelFile as error:
        raise NewspopError(f"{name} {error}") from None
    return (
        model if isinstance(model, Scorer) else PostScorer(model.criteria_, model.scores, sha256(data).hexdigest()[:8])
    )


def open_post_model(data: bytes, name: str) -> PostScorer:
    if isinstance(model := open_model(data, name), Scorer):
        raise NewspopError(f"{name} is a model for news: give it to --model")
    return model


def open_scorer(data: bytes, name: str, horizon: int | None) -> Scorer:
    """Also checks that it predicts for this horizon."""
    if not isinstance(scorer := open_model(data, name), Scorer):
        raise NewspopError(f"{name} is a model for posts: give it to --posts-model, of worker, run or replay")
    if horizon not in (None, own := round(scorer.horizon_seconds * SECOND)):
        raise NewspopError(
            f"{name} predicts the count at {format_duration(own)}, but the horizon is {format_duration(horizon or 0)}"
        )
    return scorer
