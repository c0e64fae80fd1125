"""The best controller that a search finds within a cap on its states."""
