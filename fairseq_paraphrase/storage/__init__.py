"""Trained models as data: model folders, and the checkpoints that they are made from."""
