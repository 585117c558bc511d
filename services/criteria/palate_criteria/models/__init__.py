"""Ranking models: arrays in, arrays out, with every rating scaled to 0–1."""
