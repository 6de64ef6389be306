"""Work on files, with no server.

- `training`, `predicting`: fit a model of news, and score a file with a model.
- `post_models`, `labelled_posts`: fit a model of posts, and read its labels.
- `replaying`: runs files through the engine. `expectations` compares the boards with saved ones.
- `evaluation`: a backtest's figures. `report` writes tables and plots as a page.
- `checking`: sums up a sample of events, for `newspop check`.
- `uci`: converts the data set of paper 1's authors.
"""
