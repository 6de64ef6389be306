"""Model files: a NumPy archive of numeric arrays and one JSON description. Loading one runs no code."""

import io
import json
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from newspop_models.data.items import Floats, ItemTable
from newspop_models.data.trails import Trails
from newspop_models.forecast.growth import BoostedGrowth, GrowthCurve
from newspop_models.forecast.next_hour import BoostedGain, Context, FadingGain
from newspop_models.mars import Mars
from newspop_models.newsworthiness.model import Newsworthiness
from newspop_models.paper1.baselines import SourceAverage
from newspop_models.paper1.features import BandariFeatures, PaperFeatures
from newspop_models.paper1.learners import Forest, Svm
from newspop_models.paper1.recipe import Recipe
from newspop_models.paper2.features import HourFeatures
from newspop_models.paper2.gain import PaperGain
from newspop_models.paper2.m5p import M5P
from newspop_models.paper3.tagging import TaggerMissing
from newspop_models.paper3.two_layer import TwoLayer
from newspop_models.per_topic import PerTopic
from newspop_models.popularity.model import Popularity
from newspop_models.popularity.neighbours import Neighbours
from newspop_models.scorer import Scorer
from newspop_models.trees import Trees

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 1 << 30

PostEstimator = Newsworthiness | TwoLayer

_KINDS: dict[str, Any] = {
    "popularity": Popularity,
    "neighbours": Neighbours,
    "trees": Trees,
    "growth curve": GrowthCurve,
    "boosted growth": BoostedGrowth,
    "fading gain": FadingGain,
    "boosted gain": BoostedGain,
    "per topic": PerTopic,
    "source average": SourceAverage,
    "recipe": Recipe,
    "paper features": PaperFeatures,
    "bandari features": BandariFeatures,
    "svm": Svm,
    "mars": Mars,
    "forest": Forest,
    "paper gain": PaperGain,
    "hour features": HourFeatures,
    "m5p": M5P,
    "newsworthiness": Newsworthiness,
    "two layers": TwoLayer,
}
"""The parts that a model may be made of. Each has `state` and `from_state`."""
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}
_DESCRIPTION = "description"
_PROBE = ItemTable(["A title"], ["A headline"], ["example.com"], [""], [["news"]], np.zeros(1))


class BadModelFile(ValueError):
    """The bytes are not a model that this version can use."""


def dump_scorer(scorer: Scorer) -> bytes:
    return _pack({"scorer": scorer.state()})


def dump_post_model(model: PostEstimator) -> bytes:
    return _pack({"posts": model})


def _pack(held: dict[str, Any]) -> bytes:
    arrays: dict[str, Any] = {}

    def described(part: Any) -> dict[str, Any]:
        if isinstance(part, np.ndarray):
            arrays[name := str(len(arrays))] = part
            return {"$array": name}
        return {"$kind": _KIND_NAMES[type(part)], "state": part.state()}

    text = json.dumps({"format": FORMAT_VERSION, **held}, default=described)
    arrays[_DESCRIPTION] = np.frombuffer(text.encode(), dtype=np.uint8)
    content = io.BytesIO()
    # What np.savez_compressed writes, at a level that takes a fraction of the time.
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            # Fitted weights are like noise: deflating them takes most of the time, and saves little.
            is_noise = array.dtype.kind == "f" and len(np.unique(array.flat[:1000])) > 600
            with archive.open(zipfile.ZipInfo(f"{name}.npy") if is_noise else f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return content.getvalue()


def load_model(data: bytes) -> Scorer | PostEstimator:
    """The model is tried out once, which finds damage now and has its compiled code ready."""
    try:
        model = _unpack(data)
        if not all(np.isfinite(figures).all() for figures in _tried_out(model)):
            raise BadModelFile("is damaged: its predictions are not finite")
    except BadModelFile:
        raise
    except TaggerMissing as error:
        raise BadModelFile(str(error)) from None
    except Exception as error:  # zipfile and NumPy answer damage with a dozen unrelated errors.
        raise BadModelFile("is not a newspop model, or is damaged") from error
    return model


def _tried_out(model: Scorer | PostEstimator) -> Sequence[Floats]:
    if not isinstance(model, Scorer):
        return model.scores(["A post"])
    predicted = model.model.predict(_PROBE) if model.model else np.ones(1)
    snapshots = Trails.of([[60, 1, 1]], np.full(1, 60.0), predicted, _PROBE.published)
    gains = model.gains(snapshots, lambda: Context(_PROBE, np.ones(1), np.zeros(1)))
    return [predicted, gains, *model.estimate(snapshots, _PROBE.topics)]


def _unpack(data: bytes) -> Scorer | PostEstimator:
    if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
        raise BadModelFile("unpacks to more than 1 GiB")
    archive = np.load(io.BytesIO(data), allow_pickle=False)
    text = archive[_DESCRIPTION].tobytes()
    if (version := json.loads(text)["format"]) > FORMAT_VERSION:
        raise BadModelFile(f"has format {version}, but this newspop knows only up to {FORMAT_VERSION}: upgrade newspop")

    def rebuilt(fields: dict[str, Any]) -> Any:
        if isinstance(name := fields.get("$array"), str):
            return archive[name]
        if not isinstance(kind := fields.get("$kind"), str):
            return fields
        if kind not in _KINDS:
            raise BadModelFile(f"holds a {kind!r}, which this newspop does not know: upgrade newspop")
        return _KINDS[kind].from_state(fields["state"])

    held = json.loads(text, object_hook=rebuilt)
    return posts if isinstance(posts := held.get("posts"), PostEstimator) else Scorer.from_state(held["scorer"])
