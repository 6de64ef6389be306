"""Using Kafka outside the workers' consumer group: connecting, creating topics, sending and reading."""
