"""Items' details, which both services share."""
