"""The networks that fairseq builds by name."""
