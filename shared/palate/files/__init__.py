"""Tables in files: one reader for every import, and one writer for every export."""
