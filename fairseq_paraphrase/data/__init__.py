"""Splits, fairseq's datasets, and noise."""
