"""Authorship models: arrays in, arrays out."""
