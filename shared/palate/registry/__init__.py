"""Model versions: the store, artifacts and releases."""
