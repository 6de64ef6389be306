"""The engine and its drivers. Imports point down this list:

kafka      the Kafka driver, with the Faust agents
runtime    what every driver needs around the engine, and replay
learning   the learner, and the stored versions of the model
engine     load, decide, commit
stores     Redis and memory
messages   from JSON to events
rules      the ranking rules, as pure code
"""
