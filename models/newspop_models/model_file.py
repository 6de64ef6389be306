"""Model files: a NumPy archive of numeric arrays and one JSON description.

The description names each part's kind, never a module or a class. So loading a file runs only the code in `KINDS`.
"""

import io
import json
import pkgutil
import zipfile
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from newspop_models.data.items import Floats, ItemTable
from newspop_models.data.trails import Trails
from newspop_models.forecast.next_hour import Context
from newspop_models.scorer import Scorer

_VALUES_SAMPLED = 1000
_DISTINCT_IN_NOISE = 600
FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 1 << 30

KINDS = {
    "popularity": "newspop_models.popularity.model:Popularity",
    "neighbours": "newspop_models.popularity.neighbours:Neighbours",
    "trees": "newspop_models.trees:Trees",
    "growth curve": "newspop_models.forecast.growth:GrowthCurve",
    "boosted growth": "newspop_models.forecast.growth:BoostedGrowth",
    "fading gain": "newspop_models.forecast.next_hour:FadingGain",
    "boosted gain": "newspop_models.forecast.next_hour:BoostedGain",
    "newsworthiness": "newspop_models.newsworthiness.model:Newsworthiness",
    "per topic": "newspop_models.per_topic:PerTopic",
    "source average": "newspop_models.paper1.baselines:SourceAverage",
    "recipe": "newspop_models.paper1.recipe:Recipe",
    "paper features": "newspop_models.paper1.features:PaperFeatures",
    "bandari features": "newspop_models.paper1.features:BandariFeatures",
    "svm": "newspop_models.paper1.learners:Svm",
    "forest": "newspop_models.paper1.learners:Forest",
    "mars": "newspop_models.mars:Mars",
    "paper gain": "newspop_models.paper2.gain:PaperGain",
    "hour features": "newspop_models.paper2.features:HourFeatures",
    "m5p": "newspop_models.paper2.m5p:M5P",
    "two layers": "newspop_models.paper3.two_layer:TwoLayer",
}
"""The classes that a model may be made of. Each has `state` and `from_state`, and is imported when a file holds it."""

_KIND_OF_CLASS = {name: kind for kind, name in KINDS.items()}
_DESCRIPTION = "description"
_SAMPLE_ITEM = ItemTable(
    title=["A title"],
    headline=["A headline"],
    source=["example.com"],
    url=[""],
    topics=[["news"]],
    published=np.zeros(1),
)


@runtime_checkable
class PostEstimator(Protocol):
    """A fitted model for posts."""

    criteria_: list[str]

    def scores(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Each post's score, and a column for each of the criteria."""


class BadModelFile(ValueError):
    """The bytes are not a model that this version can use."""


class MissingDependency(ValueError):
    """A model needs something that is not installed. Its file is not damaged, so the message goes to the user."""


def kind_of(part: object) -> str:
    return _KIND_OF_CLASS[f"{type(part).__module__}:{type(part).__name__}"]


def dump_scorer(scorer: Scorer) -> bytes:
    return _pack({"scorer": scorer.state()})


def dump_post_model(model: PostEstimator) -> bytes:
    return _pack({"posts": model})


def load_model(data: bytes) -> Scorer | PostEstimator:
    """The model is tried out once, which finds damage now and has its compiled code ready."""
    try:
        model = _unpack(data)
        if not all(np.isfinite(output).all() for output in _sample_outputs(model)):
            raise BadModelFile("is damaged: its predictions are not finite")
    except BadModelFile:
        raise
    except MissingDependency as error:
        raise BadModelFile(str(error)) from None
    except Exception as error:  # zipfile and NumPy answer damage with a dozen unrelated errors.
        raise BadModelFile("is not a newspop model, or is damaged") from error
    return model


def _pack(contents: dict[str, Any]) -> bytes:
    arrays: dict[str, NDArray[Any]] = {}

    def describe(part: Any) -> dict[str, Any]:
        if isinstance(part, np.ndarray):
            name = str(len(arrays))
            arrays[name] = part
            return {"$array": name}
        return {"$kind": kind_of(part), "state": part.state()}

    description = json.dumps({"format": FORMAT_VERSION, **contents}, default=describe)
    arrays[_DESCRIPTION] = np.frombuffer(description.encode(), dtype=np.uint8)
    file = io.BytesIO()
    # What np.savez_compressed writes, at a level that takes a fraction of the time.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            # A member that is given as a ZipInfo is stored without compression.
            entry = zipfile.ZipInfo(f"{name}.npy") if _is_like_noise(array) else f"{name}.npy"
            with archive.open(entry, "w") as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()


def _is_like_noise(array: NDArray[Any]) -> bool:
    """Whether it holds mostly distinct floats, as fitted weights do. Compressing those is slow, and saves little."""
    return array.dtype.kind == "f" and len(np.unique(array.flat[:_VALUES_SAMPLED])) > _DISTINCT_IN_NOISE


def _unpack(data: bytes) -> Scorer | PostEstimator:
    members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise BadModelFile("unpacks to more than 1 GiB")
    archive = np.load(io.BytesIO(data), allow_pickle=False)
    description = archive[_DESCRIPTION].tobytes()
    version = json.loads(description)["format"]
    if version > FORMAT_VERSION:
        raise BadModelFile(f"has format {version}, but this newspop knows only up to {FORMAT_VERSION}: upgrade newspop")

    def rebuild(fields: dict[str, Any]) -> Any:
        if isinstance(fields.get("$array"), str):
            return archive[fields["$array"]]
        kind = fields.get("$kind")
        if not isinstance(kind, str):
            return fields
        if kind not in KINDS:
            raise BadModelFile(f"holds a {kind!r}, which this newspop does not know: upgrade newspop")
        return pkgutil.resolve_name(KINDS[kind]).from_state(fields["state"])

    contents = json.loads(description, object_hook=rebuild)
    post_model = contents.get("posts")
    if isinstance(post_model, PostEstimator):
        return post_model
    return Scorer.from_state(contents["scorer"])


def _sample_outputs(model: Scorer | PostEstimator) -> Sequence[Floats]:
    if not isinstance(model, Scorer):
        return model.scores(["A post"])
    predicted = model.model.predict(_SAMPLE_ITEM) if model.model else np.ones(1)
    trails = Trails.of([[60, 1, 1]], ages=np.full(1, 60.0), predicted=predicted, published=_SAMPLE_ITEM.published)
    context = Context(_SAMPLE_ITEM, same_title=np.ones(1), other_platforms=np.zeros(1))
    return [predicted, model.gains(trails, lambda: context), *model.estimate(trails, _SAMPLE_ITEM.topics)]
