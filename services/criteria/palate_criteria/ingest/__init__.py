"""Taking in ratings and events, from files and over HTTP."""
