"""Matching a file's headers to the roles that an import needs."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from palate.errors import BadInput

DateOrder = Literal["dmy", "mdy"]
# As the header of an optional role, so that no column takes it.
LEFT_OUT = "-"

# The earlier spelling wins where a file has several.
_ALIASES = {
    "user_id": "userid uid user customerid dinerid reviewerid authorid customer diner reviewer",
    "item_id": "itemid restaurantid iid item businessid venueid placeid hotelid restaurant venue",
    "overall": "overall overallrating rating overallscore stars score",
    "rating": "rating overall overallrating stars score",
    "date": "date timestamp datetime reviewdate ratedat createdat visitdate time eventdate",
    "path": "path imagepath photopath filepath filename file image photo photourl imageurl",
    "features": "features embedding vector",
    "photo_id": "photoid imageid",
    "review_id": "reviewid",
    "city": "city town",
    "credit": "credit photocredit attribution",
    "name": "name restaurantname itemname title restaurant",
    "split": "split",
    "type": "type eventtype event action interaction",
    "event_id": "eventid",
    "tags": "tags tag cuisines cuisine rcuisine categories category",
    "price": "price pricelevel pricerange pricetier",
    "latitude": "latitude lat",
    "longitude": "longitude lon lng long",
    "hidden": "hidden",
}


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None


def display_name(header: str) -> str:
    """The header without RecBole's `:type`, with single spaces."""
    bare = re.sub(r":(token|float)(_seq)?$", "", header.strip("\ufeff").strip())
    return " ".join(unicodedata.normalize("NFC", bare).split())


def spelling(header: str) -> str:
    return re.sub(r"[\W_]+", "", display_name(header).casefold())


@dataclass(frozen=True)
class Wanted:
    required: Sequence[str]
    optional: Sequence[str]
    named: Mapping[str, str]

    def match(self, headers: Sequence[str]) -> dict[str, int]:
        """Each role's column, for the roles that are there."""
        spellings = [spelling(header) for header in headers]
        found: dict[str, int] = {}
        for role in sorted([*self.required, *self.optional], key=lambda r: r not in self.named):
            if self.named.get(role) == LEFT_OUT:
                continue
            aliases = [spelling(self.named[role])] if role in self.named else _ALIASES[role].split()
            columns = (spellings.index(alias) for alias in aliases if alias in spellings)
            column = next((c for c in columns if c not in found.values()), None)
            if column is not None:
                found[role] = column
        return found

    def likeness(self, cells: Sequence[str]) -> tuple[int, int]:
        """How much a row looks like the header."""
        found = self.match(cells)
        return sum(role in found for role in self.required), len(found)

    def resolve(self, headers: Sequence[str], place: str) -> dict[str, int]:
        roles = [*self.required, *self.optional]
        for role in self.named:
            if role not in roles:
                raise BadInput(f"--column {role}=…: the choices are {', '.join(roles)}")
        found = self.match(headers)
        named = (role for role, header in self.named.items() if header != LEFT_OUT)
        for role in [*self.required, *named]:
            if role not in found:
                raise BadInput(
                    f"{place}: there is no {self.named.get(role, role)} column among "
                    f"{', '.join(map(repr, headers))[:300]}; name one with --column {role}=HEADER"
                )
        spellings = [spelling(header) for header in headers]
        for header, spelt in zip(headers, spellings, strict=True):
            if spelt and spellings.count(spelt) > 1:
                raise BadInput(f"{place}: the column {header!r} appears twice")
        return found
