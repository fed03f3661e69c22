"""The parts of scripts/adversarial_grid.py."""
