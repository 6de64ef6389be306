"""Model files: a NumPy archive of numeric arrays and one JSON description. Loading one runs no code."""

import io
import json
import zipfile
from typing import Any, NamedTuple

import numpy as np

from newspop_models.linear import LinearPopularity
from newspop_models.model import Model
from newspop_models.stories import Stories

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 1 << 30

_KINDS: dict[str, type[Model]] = {"linear": LinearPopularity}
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

    def set_aside(array: np.ndarray) -> dict[str, str]:
        name = str(len(arrays))
        arrays[name] = array
        return {"$array": name}

    kind = next(name for name, known in _KINDS.items() if type(model) is known)
    description = {"format": FORMAT_VERSION, "kind": kind, "horizon_seconds": horizon_seconds}
    text = json.dumps({**description, "state": model.state()}, default=set_aside)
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
    description = json.loads(
        archive[_DESCRIPTION].tobytes(),
        object_hook=lambda fields: archive[fields["$array"]] if fields.keys() == {"$array"} else fields,
    )
    if description["format"] > FORMAT_VERSION or description["kind"] not in _KINDS:
        raise BadModelFile(
            f"is a {description['kind']!r} model of format {description['format']}, but this newspop knows "
            f"only {', '.join(_KINDS)} up to format {FORMAT_VERSION}: upgrade newspop"
        )
    model = _KINDS[description["kind"]].from_state(description["state"])
    return StoredModel(model, float(description["horizon_seconds"]))
