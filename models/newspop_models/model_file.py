"""Model files: a NumPy archive of numeric arrays and one JSON description. Loading one runs no code."""

import io
import json
import zipfile
from typing import Any, NamedTuple

import numpy as np

from newspop_models.linear import LinearPopularity
from newspop_models.mars import Mars
from newspop_models.model import Model
from newspop_models.paper1.baselines import SourceAverage
from newspop_models.paper1.features import BandariFeatures, PaperFeatures
from newspop_models.paper1.learners import Forest, Svm
from newspop_models.paper1.recipe import Recipe
from newspop_models.per_topic import PerTopic
from newspop_models.stories import Stories

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 1 << 30

_KINDS: dict[str, Any] = {
    "linear": LinearPopularity,
    "per topic": PerTopic,
    "source average": SourceAverage,
    "recipe": Recipe,
    "paper features": PaperFeatures,
    "bandari features": BandariFeatures,
    "svm": Svm,
    "mars": Mars,
    "forest": Forest,
}
"""The parts that a model may be made of. Each has `state` and `from_state`."""
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}
_DESCRIPTION = "description"
_PROBE = Stories(["A title"], ["A headline"], ["example.com"], [""], [["news"]], np.zeros(1))


class BadModelFile(ValueError):
    """The bytes are not a model that this version can use."""


class StoredModel(NamedTuple):
    model: Model
    horizon_seconds: float
    """The age whose count it predicts."""


def dump_model(model: Model, horizon_seconds: float) -> bytes:
    arrays: dict[str, Any] = {}

    def described(part: Any) -> dict[str, Any]:
        if isinstance(part, np.ndarray):
            arrays[name := str(len(arrays))] = part
            return {"$array": name}
        return {"$kind": _KIND_NAMES[type(part)], "state": part.state()}

    description = {"format": FORMAT_VERSION, "horizon_seconds": horizon_seconds, "model": model}
    text = json.dumps(description, default=described)
    arrays[_DESCRIPTION] = np.frombuffer(text.encode(), dtype=np.uint8)
    archive = io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **arrays)
    return archive.getvalue()


def load_model(data: bytes) -> StoredModel:
    try:
        stored = _unpack(data)
        if not np.isfinite(stored.model.predict(_PROBE)).all():
            raise BadModelFile("is damaged: its predictions are not finite")
    except BadModelFile:
        raise
    except Exception as error:  # zipfile and NumPy answer damage with a dozen unrelated errors.
        raise BadModelFile("is not a newspop model, or is damaged") from error
    return stored


def _unpack(data: bytes) -> StoredModel:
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

    description = json.loads(text, object_hook=rebuilt)
    return StoredModel(description["model"], float(description["horizon_seconds"]))
