"""Matching what people type."""

import re
import unicodedata
from functools import lru_cache

# PostgreSQL cannot store NUL.
NO_NUL = r"^[^\x00]*$"

# Marks on a Latin or Greek letter. In other scripts a mark makes another letter, as in й or が.
_ACCENTS = re.compile(r"(?<=[a-z\u00df-\u024f\u03b1-\u03c9])[\u0300-\u036f]+")
# Letters that Unicode does not take apart, as they are typed without their marks.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ё": "е"}
)


@lru_cache(maxsize=4_096)
def folded(text: str | None) -> str:
    """The text without its case, accents and extra spaces, for matching cities, tags and chains.

    An underscore counts as a space.
    """
    lower = unicodedata.normalize("NFKC", text or "").casefold()
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFD", lower))
    plain = unicodedata.normalize("NFC", unaccented).translate(_PLAIN_LETTERS)
    return " ".join(plain.replace("_", " ").split())
