"""The live driver: Faust agents between Kafka and the engine."""
