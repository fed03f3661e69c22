"""Scores for paraphrases. Nothing here imports torch or fairseq."""
