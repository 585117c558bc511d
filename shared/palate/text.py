"""Matching what people type."""

import unicodedata

# PostgreSQL cannot store NUL.
NO_NUL = r"^[^\x00]*$"


def folded(text: str | None) -> str:
    """Cities and tags match whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text or "").casefold().split())
