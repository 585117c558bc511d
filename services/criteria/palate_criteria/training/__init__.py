"""Tuning, fitting and publishing. Needs the `train` or `train-criteria` extra."""
