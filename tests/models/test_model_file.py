import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from newspop_models import model_file
from newspop_models.model_file import BadModelFile, dump_scorer, load_model
from newspop_models.scorer import Scorer
from tests.models.samples import fitted, item_table

SAMPLE = item_table(["Volcano erupts", "Committee meets", "Something else"])


@pytest.fixture(scope="module")
def saved():
    return dump_scorer(Scorer.unlearned(3600, fitted()))


def rewritten(saved, arrays=None, format=1, **changes):
    members = dict(np.load(io.BytesIO(saved), allow_pickle=False))
    scorer = json.loads(members["description"].tobytes())["scorer"]
    description = json.dumps({"format": format, "scorer": scorer | changes})
    members |= {"description": np.frombuffer(description.encode(), np.uint8), **(arrays or {})}
    archive = io.BytesIO()
    np.savez(archive, **members)
    return archive.getvalue()


def test_a_loaded_model_predicts_exactly_as_it_did(saved):
    scorer = load_model(saved)
    assert np.array_equal(scorer.model.predict(SAMPLE), fitted().predict(SAMPLE))
    assert scorer.horizon_seconds == 3600


class Touching:
    """Unpickling this creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_is_refused_without_being_run(saved, tmp_path):
    touching = Touching(tmp_path / "unpickled")
    for data in (pickle.dumps(touching), rewritten(saved, {"0": np.array([touching], dtype=object)})):
        with pytest.raises(BadModelFile):
            load_model(data)
    assert not touching.path.exists()


@pytest.mark.parametrize(
    "change", [{"format": 2}, {"model": {"$kind": "transformer"}}, {"model": {"$kind": "os:system"}}]
)
def test_a_model_from_a_newer_version_is_refused(saved, change):
    with pytest.raises(BadModelFile, match="upgrade newspop"):
        load_model(rewritten(saved, **change))


@pytest.mark.parametrize(
    "change",
    [
        {"model": {"$kind": "popularity", "state": {}}},
        {"format": "one"},
        {"horizon_seconds": "48h"},
        {"arrays": {"0": np.zeros(5)}},
        {"arrays": {"0": np.full(1 << 18, np.nan)}},
    ],
    ids=["no state", "bad format", "bad horizon", "too few weights", "weights not finite"],
)
def test_contents_that_make_no_sense_are_refused(saved, change):
    with pytest.raises(BadModelFile, match="damaged"):
        load_model(rewritten(saved, **change))


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_file_that_is_cut_short_is_refused(saved, share):
    with pytest.raises(BadModelFile, match="damaged"):
        load_model(saved[: int(len(saved) * share)])


def test_a_damaged_byte_is_refused_or_does_no_harm(saved):
    expected = fitted().predict(SAMPLE)
    for place in [*range(0, 160, 3), *range(160, len(saved), 1009), *range(len(saved) - 160, len(saved), 3)]:
        damaged = bytearray(saved)
        damaged[place] ^= 0xFF
        try:
            model = load_model(bytes(damaged)).model
        except BadModelFile:
            continue
        assert np.array_equal(model.predict(SAMPLE), expected), place


def test_a_file_that_unpacks_to_too_much_is_refused(saved, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 10 * len(saved))
    with pytest.raises(BadModelFile, match="unpacks to more"):
        load_model(saved)
