"""The `palate` command and the demo: the only code that knows both services."""
