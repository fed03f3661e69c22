"""What ``fairseq-paraphrase train`` does around the stock ``fairseq-train``."""
