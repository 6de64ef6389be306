"""Compare models as papers 1 and 2 do, on splits that are the same for all models.

- `catalogue`: paper 1's models by name.
- `trials`: paper 1's splits, and the metrics of each. `pools` makes the lists of its third experiment.
- `running`: runs trials, and tests whether the differences are significant.
- `hourly_trials`: the same for paper 2.
"""
