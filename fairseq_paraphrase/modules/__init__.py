"""Plain torch pieces that the models are built from."""
