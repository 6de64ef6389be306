"""Speed, measured beside other Python scorers on real Kafka and Redis: `python -m benchmarks --help`."""
