"""The steps of scripts/build_default_model.sh, and the measurements of its results."""
