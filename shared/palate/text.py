"""Matching what people type."""

import unicodedata
from functools import lru_cache

# PostgreSQL cannot store NUL.
NO_NUL = r"^[^\x00]*$"


@lru_cache(maxsize=4_096)
def folded(text: str | None) -> str:
    """Cities and tags match whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text or "").casefold().split())
