"""A service's memory: the released model, kept current with the changes since its training."""
