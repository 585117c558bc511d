"""Reasons that a diner can be shown: claims, in words."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, cast

from palate.answers.criteria import Meal, Reason
from palate.arrays import Ints
from palate.text import folded
from palate_criteria.explain.claims import Claim, unpacked
from palate_criteria.online.catalogue import Catalogue
from palate_criteria.ranking.causes import NOTHING

_SENTENCES = {
    Claim.NEW: "New here.",
    Claim.YOUR_REGULAR: "One of your regulars.",
    Claim.YOU_LIKED: "You liked it.",
    Claim.YOU_BOOKED: "You have booked it before.",
    Claim.YOU_HAVE_BEEN: "You have been here before.",
    Claim.YOU_SAVED: "You saved it.",
    Claim.YOU_LOOKED: "You looked at it.",
    Claim.SUITS_EVERYONE: "A good match for each of you.",
    Claim.SHORT_WALK: "About {minutes} minutes' walk.",
    Claim.BECAUSE_YOU_LIKED: "Because you liked {name}.",
    Claim.BECAUSE_YOU_BOOKED: "Because you booked {name}.",
    Claim.BECAUSE_YOU_VISITED: "Because you visited {name}.",
    Claim.GUESTS_ALSO_GO: "Guests of {name} come here too.",
    Claim.SAME_GUESTS: "The same diners go to both.",
    Claim.BUSY_THEN: "Busy {meal}.",
    Claim.MATCHES_TASTE: "Tagged {tag}, like a place you picked.",
    Claim.SAME_KIND: "Also tagged {tag}.",
    Claim.POPULAR_OF_KIND: "One of the most visited places tagged {tag}.",
    Claim.STRONG_ON: "Strong on {criterion}.",
    Claim.NEAR_YOUR_PLACES: "Near {name}, which you know.",
    Claim.IN_YOUR_AREA: "About {km:g} km from {name}.",
    Claim.NEARBY: "Close by.",
    Claim.TRENDING: "Gaining on other places lately.",
    Claim.WELL_RATED: "Rated better than most.",
    Claim.POPULAR: "Popular with diners.",
    Claim.OTHERS_GO_HERE: "Other diners go here.",
    Claim.LITTLE_KNOWN: "Little known so far.",
}
# For a place with no name, or a single minute.
_OTHER_SENTENCES = {
    Claim.SHORT_WALK: "About a minute's walk.",
    Claim.BECAUSE_YOU_LIKED: "Because of a place you liked.",
    Claim.BECAUSE_YOU_BOOKED: "Because of a place you booked.",
    Claim.BECAUSE_YOU_VISITED: "Because of a place you visited.",
    Claim.GUESTS_ALSO_GO: "Guests of a place you know come here too.",
    Claim.NEAR_YOUR_PLACES: "Near a place you know.",
    Claim.IN_YOUR_AREA: "About {km:g} km from a place you know.",
}
# Each meal, by the hour at which it begins.
_MEALS: dict[int, Meal] = {
    0: "late",
    5: "breakfast",
    11: "lunch",
    15: "afternoon",
    18: "dinner",
    22: "late",
}
_MEAL_TIMES: dict[Meal, str] = {
    "breakfast": "at breakfast",
    "lunch": "at lunchtime",
    "afternoon": "in the afternoon",
    "dinner": "at dinner time",
    "late": "late at night",
}
_MOST_REMEMBERED = 20_000


def worded(catalogue: Catalogue, criteria: Sequence[str], claims: Ints) -> list[list[Reason]]:
    """Each card's claims as reasons. They are remembered until an item's details change."""
    known: dict[int, Reason] = catalogue.model.places.memo.setdefault(worded, {})
    if len(known) > _MOST_REMEMBERED:
        known.clear()

    def learned(claim: int) -> Reason:
        return known.setdefault(claim, _reason(catalogue, criteria, *unpacked(claim)))

    return [
        [known.get(claim) or learned(claim) for claim in own if claim != NOTHING]
        for own in claims.tolist()
    ]


def _reason(
    catalogue: Catalogue, criteria: Sequence[str], claim: Claim, item: int, detail: int
) -> Reason:
    sentence, item_id = _SENTENCES[claim], catalogue.ids[item]
    fields: dict[str, Any] = {}
    if Claim.BECAUSE_YOU_LIKED <= claim <= Claim.GUESTS_ALSO_GO:
        fields["item_id"] = item_id
    if "{name}" in sentence:
        fields["name"] = catalogue.items[item_id].get("name")
    if "{tag}" in sentence:
        fields["tag"] = _spelt(catalogue, item_id, detail)
    elif claim == Claim.STRONG_ON:
        fields["criterion"] = criteria[detail]
    elif claim == Claim.BUSY_THEN:
        fields["meal"] = list(_MEALS.values())[bisect_right(list(_MEALS), detail) - 1]
    elif claim == Claim.IN_YOUR_AREA:
        fields["km"] = detail / 10
    elif claim == Claim.SHORT_WALK:
        fields["minutes"] = detail
    if not fields.get("name", True) or fields.get("minutes") == 1:
        sentence = _OTHER_SENTENCES[claim]
    words = fields | {
        key: fields[key].replace("_", " ") for key in ("tag", "criterion") if key in fields
    }
    if "meal" in fields:
        words["meal"] = _MEAL_TIMES[fields["meal"]]
    return cast(Reason, {"type": claim.name.lower(), "text": sentence.format_map(words)} | fields)


def _spelt(catalogue: Catalogue, item_id: str, code: int) -> str:
    """The tag, as the item spells it."""
    codes, tags = catalogue.model.places.tag_codes, catalogue.items[item_id].get("tags")
    return next(tag for tag in tags or () if codes[folded(tag)] == code)
