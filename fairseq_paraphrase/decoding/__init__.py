"""Search for output sentences."""
