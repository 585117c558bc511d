"""Reasons that a diner can be shown: the causes of a score, in words."""

import math
from bisect import bisect_right
from functools import cache

import numpy as np

from palate.answers.criteria import Meal, Reason, ReasonType
from palate.arrays import Floats
from palate.hours import NO_HOURS
from palate.text import folded
from palate_criteria.components.item_stats import guests_of
from palate_criteria.data.feedback import BEEN, Kind
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.data.names import UNNAMED
from palate_criteria.data.ratings import ROUNDING
from palate_criteria.explain.claims import busy_items, true_causes
from palate_criteria.explain.ties import ALIKE, BY_GUESTS, NO_TIE, leading_kinds, ties
from palate_criteria.online.catalogue import Catalogue
from palate_criteria.ranking.causes import NOTHING, Cause
from palate_criteria.ranking.pipeline import Ranking
from palate_criteria.serving.leads import vary_leads

# Where nothing stands out.
USUAL = Reason(type="others_go_here", text="Other diners go here.")
LITTLE_KNOWN = Reason(type="little_known", text="Little known so far.")

_NEW = Reason(type="new", text="New here.")
_POPULAR = Reason(type="popular", text="Popular with diners.")
_SAME_GUESTS = Reason(type="same_guests", text="The same diners go to both.")
_FIXED: dict[int, Reason] = {
    Cause.TREND: {"type": "trending", "text": "Gaining on other places lately."},
    Cause.LIKING: {"type": "well_rated", "text": "Rated better than most."},
    Cause.PARTY: {"type": "suits_everyone", "text": "A good match for each of you."},
}
_BECAUSE: dict[str, ReasonType] = {
    "liked": "because_you_liked",
    "booked": "because_you_booked",
    "visited": "because_you_visited",
}
_RETURNING: dict[str | None, Reason] = {
    "liked": {"type": "you_liked", "text": "You liked it."},
    "booked": {"type": "you_booked", "text": "You have booked it before."},
    "visited": {"type": "you_have_been", "text": "You have been here before."},
}
_RETURNING[None] = _RETURNING["visited"]
_REGULAR = Reason(type="your_regular", text="One of your regulars.")
# Each meal, from the hour at which it begins.
_MEALS: dict[int, tuple[Meal, str]] = {
    0: ("late", "late at night"),
    5: ("breakfast", "at breakfast"),
    11: ("lunch", "at lunchtime"),
    15: ("afternoon", "in the afternoon"),
    18: ("dinner", "at dinner time"),
    22: ("late", "late at night"),
}
_HISTORY, _TAG, _CRITERIA = int(Cause.HISTORY), int(Cause.TAG), int(Cause.CRITERIA)
_NEARNESS, _POPULARITY = int(Cause.NEARNESS), int(Cause.POPULARITY)


class Wording:
    """Puts the reasons for one list into words. `distances` are its items' from `near`, in km."""

    def __init__(self, catalogue: Catalogue, ranking: Ranking, distances: Floats | None) -> None:
        assert ranking.causes is not None
        self._catalogue, self._model = catalogue, catalogue.model
        self._query, self._user = ranking.query, ranking.query.user
        self._items, self._causes, self._distances = ranking.shown.items, ranking.causes, distances

    def reasons(self, strengths: list[str | None]) -> list[list[Reason]]:
        """Each item's reasons, best first. `strengths` has its criterion to praise, if any."""
        model, items, most = self._model, self._items, self._model.config.most_reasons
        known = model.stats.table, model.mf.item_bias, self._catalogue.thresholds
        ranked, tied = true_causes(self._gains(), items, *known).tolist(), self._ties()
        leading = [NOTHING] * len(items)
        if model.places.tag_codes:
            leading = leading_kinds(model, items).tolist()
        rows, tags, near_rows = (own.tolist() for own in self._causes[1:])
        # Several cards often cite one place.
        of_history = {key: self._of_history(*key) for key in set(zip(rows, tied, strict=True))}
        of_nearness = {row: self._of_nearness(row) for row in set(near_rows)}
        are_new, listed = self._catalogue.are_new(items).tolist(), []
        for at, item in enumerate(items.tolist()):
            found: list[Reason] = [_NEW] if are_new[at] else []
            for cause in ranked[at]:
                if cause == NOTHING or len(found) == most:
                    break
                if cause in _FIXED:
                    reason: Reason | None = _FIXED[cause]
                elif cause == _HISTORY:
                    reason = of_history[rows[at], tied[at]]
                elif cause == _POPULARITY:
                    is_leader = leading[at] != NOTHING
                    reason = _of_leader(self._spelt(item, leading[at])) if is_leader else _POPULAR
                elif cause == _TAG:
                    reason = (
                        None if tags[at] == NOTHING else self._of_tag(self._spelt(item, tags[at]))
                    )
                elif cause == _NEARNESS:
                    reason = of_nearness[near_rows[at]]
                elif cause == _CRITERIA:
                    reason = _of_criterion(strengths[at])
                else:
                    reason = self._of_rarer(cause, item, at)
                if reason:
                    found.append(reason)
            listed.append(found or [self._in_the_area(item, at) or self._at_least(item)])
        vary_leads(listed, model.config.most_leads)
        return listed

    def _ties(self) -> list[int]:
        """How each item is tied to the user's place that did most for it."""
        if not (self._model.places.tag_codes and len(self._user.items)):
            return [ALIKE] * len(self._items)
        rows = self._causes.rows
        cited = np.where(rows == NOTHING, np.int32(NOTHING), self._user.items[rows])
        return list(ties(self._model, cited, self._items, self._catalogue.has_left, True).tolist())

    def _gains(self) -> Floats:
        """The causes' gains, with those of the moment where it played a part."""
        gains, at, config = self._causes.gains, self._query.request.at, self._model.config
        if self._query.lifts is None:
            return gains
        if self._distances is not None:
            gains[:, Cause.WALK] = self._minutes(self._distances) <= config.most_walk_minutes
        if at and self._model.crowds.has_hours:
            hours = self._catalogue.hours[self._items]
            may_be_open = hours == NO_HOURS
            if not may_be_open.all():
                may_be_open |= self._catalogue.schedules.open_at(at)[hours]
            gains[:, Cause.HOUR] = may_be_open & busy_items(self._model, self._items, at)
        return gains

    def _of_rarer(self, cause: int, item: int, at: int) -> Reason:
        if cause == Cause.WALK and self._distances is not None:
            return _of_walk(max(1, math.ceil(self._minutes(self._distances)[at])))
        if cause == Cause.HOUR and (moment := self._query.request.at):
            zone = self._model.places.zones.codes.item(item)
            local = (
                moment if zone == UNNAMED else moment.astimezone(self._model.places.clocks[zone])
            )
            return _of_hour(local.hour)
        (row,) = np.flatnonzero(self._user.items == item).tolist()
        signals = self._user.signals[row]
        if cause == Cause.INTENT:
            if signals[Signal.KIND] == Kind.SAVE:
                return {"type": "you_saved", "text": "You saved it."}
            return {"type": "you_looked", "text": "You looked at it."}
        if cause == Cause.RETURN:
            is_regular = signals[Signal.VISITS] >= self._model.config.regular_visits
            return (
                _REGULAR
                if is_regular and not signals[Signal.REGRET]
                else _RETURNING[self._verb(row)]
            )
        raise NotImplementedError(f"the cause {Cause(cause).name} has no wording")

    def _minutes(self, km: Floats) -> Floats:
        return 60 * km / self._model.config.walking_km_an_hour

    def _verb(self, row: int) -> str | None:
        """What the user did at the row's place, if it is something to cite."""
        signals = self._user.signals[row].tolist()
        if signals[Signal.OVERALL] >= self._model.history.liked_from - ROUNDING:
            return "liked"
        if signals[Signal.OVERALL] == UNRATED and signals[Signal.KIND] >= BEEN:
            return "booked" if signals[Signal.KIND] == Kind.BOOK else "visited"
        return None

    def _of_history(self, row: int, tie: int) -> Reason | None:
        """A reason that cites the row's place: as the cause if alike, or else by its guests."""
        if row == NOTHING or tie == NO_TIE or not (verb := self._verb(row)):
            return None
        item = self._user.items.item(row)
        if not self._catalogue.visible[item]:
            return None
        item_id = self._catalogue.ids[item]
        name = self._catalogue.items[item_id].get("name")
        if tie == BY_GUESTS:
            text = f"Guests of {name or 'a place you know'} come here too."
            return {"type": "guests_also_go", "text": text, "item_id": item_id, "name": name}
        text = f"Because you {verb} {name}." if name else f"Because of a place you {verb}."
        return {"type": _BECAUSE[verb], "text": text, "item_id": item_id, "name": name}

    def _of_tag(self, tag: str) -> Reason:
        text = f"Tagged {_readable(tag)}, like a place you picked."
        return {"type": "matches_taste", "text": text, "tag": tag}

    def _of_nearness(self, row: int) -> Reason | None:
        if row == NOTHING or not self._catalogue.visible[item := self._user.items.item(row)]:
            return None
        name = self._catalogue.items[self._catalogue.ids[item]].get("name")
        text = f"Near {name}, which you know." if name else "Near a place you know."
        return {"type": "near_your_places", "text": text, "name": name}

    def _spelt(self, item: int, code: int) -> str:
        """The tag, as the item spells it."""
        catalogue, codes = self._catalogue, self._model.places.tag_codes
        for tag in catalogue.items[catalogue.ids[item]].get("tags") or ():
            if codes[folded(tag)] == code:
                break
        return tag

    def _in_the_area(self, item: int, at: int) -> Reason | None:
        """How far the user's nearest place is, for a card that nearness raised a little."""
        own, points = self._user.been_to, self._model.places.points
        own = own[self._catalogue.visible[own] & (own != item)]
        if self._causes.gains[at, Cause.NEARNESS] <= 0 or not len(own):
            return None
        distances = np.linalg.norm(points[own] - points[item], axis=1)
        km = max(0.1, round(float(distances.min()), 1))
        if km > self._model.config.area_km:
            return None
        name = self._catalogue.items[self._catalogue.ids[own[distances.argmin()]]].get("name")
        text = f"About {km:g} km from {name or 'a place you know'}."
        return {"type": "in_your_area", "text": text, "name": name, "km": km}

    def _at_least(self, item: int) -> Reason:
        is_known = guests_of(self._model.stats.table, item) >= self._model.config.fewest_guests
        return USUAL if is_known else LITTLE_KNOWN


class SimilarWording(Wording):
    """Puts the reasons for places that are like the item `like` into words."""

    def __init__(
        self, catalogue: Catalogue, ranking: Ranking, distances: Floats | None, like: int
    ) -> None:
        super().__init__(catalogue, ranking, distances)
        self._like = like

    def _ties(self) -> list[int]:
        cited, has_left = np.full(len(self._items), self._like, np.int32), self._catalogue.has_left
        return list(ties(self._model, cited, self._items, has_left, False).tolist())

    def _of_history(self, row: int, tie: int) -> Reason | None:
        # With fewer guests it would be untrue, and would show one person's outings.
        return _SAME_GUESTS if tie == BY_GUESTS else None

    def _in_the_area(self, item: int, at: int) -> None:
        return None

    def _of_nearness(self, row: int) -> Reason:
        return {"type": "nearby", "text": "Close by."}

    def _of_tag(self, tag: str) -> Reason:
        return {"type": "same_kind", "text": f"Also tagged {_readable(tag)}.", "tag": tag}


def _readable(name: str) -> str:
    return name.replace("_", " ")


@cache
def _of_criterion(name: str | None) -> Reason | None:
    if name is None:
        return None
    return {"type": "strong_on", "text": f"Strong on {_readable(name)}.", "criterion": name}


def _of_leader(tag: str) -> Reason:
    text = f"One of the most visited places tagged {_readable(tag)}."
    return {"type": "popular_of_kind", "text": text, "tag": tag}


def _of_walk(minutes: int) -> Reason:
    text = "About a minute's walk." if minutes == 1 else f"About {minutes} minutes' walk."
    return {"type": "short_walk", "text": text, "minutes": minutes}


@cache
def _of_hour(hour: int) -> Reason:
    meal, words = list(_MEALS.values())[bisect_right(list(_MEALS), hour) - 1]
    return {"type": "busy_then", "text": f"Busy {words}.", "meal": meal}
