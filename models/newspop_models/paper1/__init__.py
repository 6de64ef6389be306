"""The method of Moniz and Torgo for highly popular news: its features, learners, baselines and recipes."""
