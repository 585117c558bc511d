"""Bounds on what requests may hold: bodies, memory and threads."""
