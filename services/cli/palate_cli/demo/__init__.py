"""`palate demo`: both services and a small frontend, on generated or given data."""
