"""Events, the ranking rules, the engine, its stores and its drivers."""
