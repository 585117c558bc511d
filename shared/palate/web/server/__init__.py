"""The process: its socket, HTTP protocol, logs and metrics."""
