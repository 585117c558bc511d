"""What users did and what items are, as arrays; and splits of them for validation."""
