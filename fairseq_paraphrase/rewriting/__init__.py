"""From a user's text to faithful paraphrases of it. Only ``rewriter`` needs torch."""
