"""Models that transformers itself runs, behind the interface of our own networks."""
