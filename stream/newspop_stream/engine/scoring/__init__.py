"""Where the engine calls the models, once for each batch.

- `predictions`: the prediction for each news event, made from `model_input`.
- `changes` and `gains`: the score and the next hour's gain of every item that has changed.
- `posts`: the scores of social posts.
"""
