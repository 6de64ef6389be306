"""Work on files, with no server: train, predict, replay, evaluate and check."""
