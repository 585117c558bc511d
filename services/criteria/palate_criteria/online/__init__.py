"""The published model, kept current with what users have done since its training."""
