"""Why an item is in a list: what raised its score, and what may truly be said of it."""
