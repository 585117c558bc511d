"""What every import shares: which rows are new, which win, and how they are merged."""
