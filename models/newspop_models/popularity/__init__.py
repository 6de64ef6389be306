"""The default model, which predicts an item's count from the item alone."""
