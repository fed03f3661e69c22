"""Users' files in, splits out. Nothing here imports torch or fairseq."""
