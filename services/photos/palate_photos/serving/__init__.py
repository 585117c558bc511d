"""The model in memory, kept current, and the answers built from it."""
