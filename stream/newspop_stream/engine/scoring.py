"""Hand items to a model."""

from collections.abc import Sequence

import numpy as np

from newspop_models.model import Model
from newspop_models.stories import Stories
from newspop_stream.engine.outputs import Example
from newspop_stream.errors import NewspopError
from newspop_stream.events import News
from newspop_stream.rules.settings import Rules
from newspop_stream.times import SECOND, format_duration


def open_model(data: bytes, name: str, rules: Rules | None) -> Model:
    """Load a model file, and check that it predicts for the rules' horizon. `name` is for messages."""
    # scikit-learn and numba take a second to import, which a run with no model is spared.
    from newspop_models.model_file import BadModelFile, load_model

    try:
        model, horizon_seconds = load_model(data)
    except BadModelFile as error:
        raise NewspopError(f"{name} {error}") from None
    if rules and (horizon := round(horizon_seconds * SECOND)) != rules.horizon:
        raise NewspopError(
            f"{name} predicts the count at {format_duration(horizon)}, "
            f"but the horizon is {format_duration(rules.horizon)}"
        )
    return model


def stories_of(items: Sequence[News] | Sequence[Example], published: Sequence[int] | None = None) -> Stories:
    """`published` stands in for the items' own times."""
    return Stories(
        title=[item.title for item in items],
        headline=[item.headline or "" for item in items],
        source=[item.source or "" for item in items],
        url=[item.url or "" for item in items],
        topics=[item.topics for item in items],
        published=np.array(published or [item.published for item in items], dtype=float) / SECOND,
    )
