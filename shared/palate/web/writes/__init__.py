"""Writes over HTTP, one at a time or in groups."""
