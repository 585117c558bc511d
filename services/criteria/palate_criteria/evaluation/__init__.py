"""Cross-validation of every method, and its report."""
