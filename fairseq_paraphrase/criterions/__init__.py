"""The losses that fairseq builds by name."""
