from dataclasses import replace

import numpy as np

from newspop_models.data.trails import Trails
from newspop_models.forecast.next_hour import FadingGain
from newspop_models.scorer import Scorer


class GainOfSeven:
    def predict(self, trails, context):
        return np.full(len(trails.ages), 7.0)


def test_the_hourly_model_serves_items_with_feedback_and_the_fading_curve_the_others():
    trails = Trails.of([[], [60, 3, -1], []], np.full(3, 600.0), np.array([10.0, 20.0, 30.0]), np.zeros(3))
    scorer = replace(Scorer.unlearned(86_400), hourly=GainOfSeven())
    faded = FadingGain(86_400).predict(trails)
    assert scorer.gains(trails, context=None).tolist() == [faded[0], 7, faded[2]]
