"""Matching what people type."""

import unicodedata
from functools import lru_cache

# PostgreSQL cannot store NUL.
NO_NUL = r"^[^\x00]*$"


@lru_cache(maxsize=4_096)
def folded(text: str | None) -> str:
    """The text with its case and spacing normalised, for matching cities and tags."""
    return " ".join(unicodedata.normalize("NFKC", text or "").casefold().split())
