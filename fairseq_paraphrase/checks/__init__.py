"""Whether a candidate means what its input does, and is as grammatical. Pairs in, verdicts out."""
