"""Subwords, dictionaries and pretrained vectors."""
