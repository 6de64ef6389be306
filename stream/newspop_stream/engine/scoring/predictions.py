"""Ask the model for a prediction for each news event of a batch, all in one call."""

from collections.abc import Sequence
from dataclasses import replace

from newspop_models.scorer import Scorer
from newspop_stream.engine.batch import Batch
from newspop_stream.engine.scoring.model_input import item_table_of
from newspop_stream.engine.working_set import WorkingSet
from newspop_stream.events import News
from newspop_stream.rules.settings import Rules


def predict_ahead(batch: Batch, scorer: Scorer) -> Batch:
    """Predict before anything is loaded, on the assumption that no event is an edit with another time."""
    news = [event for event in batch.events if isinstance(event, News)]
    if not news or scorer.model is None:
        return batch
    predictions = scorer.model.predict(item_table_of(news)).tolist()
    return replace(batch, predicted=(scorer, predictions))


def predict(
    news: Sequence[News],
    working_set: WorkingSet,
    rules: Rules,
    scorer: Scorer,
    made_ahead: tuple[Scorer, list[float]] | None,
) -> list[float]:
    """With no model they are all 0, and the decision puts the cold start's in their place."""
    if not news or scorer.model is None:
        return [0.0] * len(news)
    published = _publication_times(news, working_set, rules.window)
    if made_ahead:
        made_by, made = made_ahead
        if made_by is scorer and published == [event.published for event in news]:
            return made
    predictions: list[float] = scorer.model.predict(item_table_of(news, published)).tolist()
    return predictions


def _publication_times(news: Sequence[News], working_set: WorkingSet, window: int) -> list[int]:
    """The first event for an id fixes its time, whatever later ones say, until the item has left."""
    fixed = {item.id: item.published for item in working_set.items.values()}
    times = []
    for event in news:
        published = fixed.get(event.id)
        if published is None or published + window < event.arrival:
            published = fixed[event.id] = event.published
        times.append(published)
    return times
