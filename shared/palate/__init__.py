"""Code that both services share, and the HTTP client."""
