"""Which tags name a kind of place. "Thai" does; "Restaurant" says only that one can eat there.

How common a tag is does not tell the two apart, so the general ones are listed.
"""

import re

from palate.text import folded

_GENERAL = """
    restaurant restaurants restaurante restaurantes ristorante ristoranti restoran restauracja
    restaurace restaurang ravintola etterem gaststatte lokal ресторан レストラン 餐厅 餐廳 식당 مطعم
    food foods comida cibo essen eatery eat dining drink drinks drinking and cuisine
    place establishment point of interest venue amenity other others general misc unknown
"""
_GENERAL_WORDS = frozenset(map(folded, _GENERAL.split()))
_WORD = re.compile(r"[^\s_&/,+-]+")


def is_kind(tag: str) -> bool:
    """Whether a folded tag has a word that is not a general one."""
    return not _GENERAL_WORDS.issuperset(_WORD.findall(tag))
