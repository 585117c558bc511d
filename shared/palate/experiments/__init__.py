"""Splitting users between two methods, and telling which does better."""
