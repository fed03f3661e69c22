"""Pretrained networks in plain torch. The same code trains and decodes."""
