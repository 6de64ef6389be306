"""Open a model file for the stream."""

from newspop_models.scorer import Scorer
from newspop_stream.errors import NewspopError
from newspop_stream.times import SECOND, format_duration


def open_scorer(data: bytes, name: str, horizon: int | None) -> Scorer:
    """Load it, and check that it predicts for this horizon. `name` is for messages."""
    # scikit-learn takes a second to import, which a run with no model is spared.
    from newspop_models.model_file import BadModelFile, load_scorer

    try:
        scorer = load_scorer(data)
    except BadModelFile as error:
        raise NewspopError(f"{name} {error}") from None
    if horizon not in (None, own := round(scorer.horizon_seconds * SECOND)):
        raise NewspopError(
            f"{name} predicts the count at {format_duration(own)}, but the horizon is {format_duration(horizon or 0)}"
        )
    return scorer
