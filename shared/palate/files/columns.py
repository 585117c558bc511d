"""Matching a file's headers to the roles that an import needs."""

import re
import time
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from palate import limits
from palate.errors import BadInput
from palate.progress import say

DateOrder = Literal["dmy", "mdy"]
# As the header of an optional role, so that no column takes it.
LEFT_OUT = "-"

ALIASES = {
    "user_id": "userid uid user customerid dinerid reviewerid authorid customer diner reviewer",
    "item_id": "itemid restaurantid iid item businessid venueid placeid hotelid restaurant venue",
    "overall": "overall overallrating rating overallscore stars score",
    "rating": "rating overall overallrating stars score",
    "date": "date timestamp datetime reviewdate ratedat createdat visitdate time eventdate",
    "path": "path imagepath photopath filepath filename file image photo photourl imageurl",
    "features": "features embedding vector",
    "photo_id": "photoid imageid",
    "city": "city town",
    "credit": "credit photocredit attribution",
    "name": "name restaurantname itemname title restaurant",
    "type": "type eventtype eventname event action interaction",
    "tags": "tags tag cuisines cuisine rcuisine categories category",
    "price": "price pricelevel pricerange pricetier",
    "owner": "ownerid ownername label",
    "email": "owneremail emailaddress",
    "latitude": "latitude lat",
    "longitude": "longitude lon lng long",
    "hours": "openinghours openhours businesshours operatinghours openingtimes",
    "time_zone": "tz tzid tzname timezonename timezoneid ianatimezone",
    "chain": "brand chainname brandname chainid brandid",
    # Not `booking_time` or `reserved_at`, which are as often when the booking was made.
    "at": "mealtime mealat reservationtime reservationdatetime bookedfor reservedfor",
}
# Roles that an import does without, rather than fail, where it is unsure of their column.
_DISPENSABLE = {"hours", "time_zone", "chain", "at"}
_OF_RATINGS = re.compile("(sub|aspect|detailed|category|criteria)?(criteria|ratings?|scores?)")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. `started_at` is when the command began, if that was before the call."""

    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    date_format: str | None = None
    encoding: str | None = None
    not_rated: Sequence[str] = ()
    skip_bad: bool = False
    dry_run: bool = False
    started_at: float | None = None

    def start(self) -> float:
        """The import's start. What people change after it is newer than the file."""
        return self.started_at or time.time()


def display_name(header: str) -> str:
    """The header without RecBole's `:type` or a scale such as (1-5), with single spaces."""
    bare = re.sub(r":(token|float)(_seq)?$|\(\d+ ?[-–] ?\d+\)$", "", header.strip("\ufeff").strip())
    return " ".join(unicodedata.normalize("NFC", bare).split())


def spelling(header: str) -> str:
    return re.sub(r"[\W_]+", "", display_name(header).casefold())


def nested_name(parent: str, leaf: str) -> str:
    """The column name of a nested field: `ratings.food` gives `food`, `user.id` gives `user_id`."""
    return leaf if _OF_RATINGS.fullmatch(spelling(parent)) else f"{parent}_{leaf}"


@dataclass(frozen=True)
class Wanted:
    required: Sequence[str]
    optional: Sequence[str]
    named: Mapping[str, str]

    def match(self, headers: Sequence[str]) -> dict[str, list[int]]:
        """The best columns for each role: by its own name, else an id alias, else any alias."""
        spellings = [spelling(header) for header in headers[: limits.FILE_COLUMNS]]
        found: dict[str, list[int]] = {}
        for role in sorted([*self.required, *self.optional], key=lambda r: r not in self.named):
            aliases = ALIASES.get(role, "").split() + ["id"] * ([role] == self.required)
            ids = [name for name in aliases if name.endswith("id")]
            tiers = [[spelling(role)], ids, [name for name in aliases if name != "time"], aliases]
            taken = {at for columns in found.values() for at in columns}
            if role in self.named:
                tiers, taken = [[spelling(self.named[role]) or LEFT_OUT]], set()
            free = [(at, spelt) for at, spelt in enumerate(spellings) if at not in taken]
            if columns := next(
                filter(None, ([at for at, s in free if s in t] for t in tiers)), None
            ):
                found[role] = columns
        return found

    def likeness(self, cells: Sequence[str]) -> tuple[int, int]:
        """How much a row looks like the header."""
        found = self.match(cells)
        return sum(role in found for role in self.required), len(found)

    def resolve(self, headers: Sequence[str], place: str) -> dict[str, int]:
        roles = [*self.required, *self.optional]
        for role in self.named.keys() - set(roles):
            raise BadInput(f"--column {role}=…: the choices are {', '.join(roles)}")
        found, faults = self.match(headers), []
        named = [role for role, header in self.named.items() if header != LEFT_OUT]
        for role in roles:
            rivals = [headers[at] for at in found.get(role, ())]
            if len(rivals) > 1 and role in _DISPENSABLE and role not in named:
                say(f"Ignoring {rivals}, which could each be {role}; --column {role}=HEADER picks")
                del found[role]
            elif len(rivals) > len(set(map(spelling, rivals))):
                faults.append(f"the column {rivals[0]!r} appears twice")
            elif len(rivals) > 1:
                faults.append(
                    f"{role} could be any of {rivals}; pick one with --column {role}=HEADER"
                )
            elif not rivals and role in [*self.required, *named]:
                header = self.named.get(role, role)
                faults.append(f"there is no {header} column; name one with --column {role}=HEADER")
        if faults:
            faults.append(f"its columns are {', '.join(map(repr, headers))[:500]}")
            if not found:
                faults.append(f"if it has no header, add one, such as {','.join(self.required)}")
            raise BadInput("\n".join(f"{place}: {fault}" for fault in faults))
        return {role: columns[0] for role, columns in found.items()}
