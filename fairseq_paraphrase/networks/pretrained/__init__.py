"""BART, T5 and DeBERTa from Hugging Face files, with adapters and 8-bit layers."""
