"""Fitting, exporting and publishing. Needs the `train` extra."""
