"""Reasons that a diner can be shown: the causes of a score, in words."""

from functools import cache

from palate.answers.criteria import Reason
from palate.arrays import Ints
from palate.text import folded
from palate_criteria.components.item_stats import Stat
from palate_criteria.data.feedback import BEEN, Kind
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.data.ratings import ROUNDING
from palate_criteria.explain.claims import true_causes
from palate_criteria.online.catalogue import Catalogue
from palate_criteria.ranking.causes import NOTHING, Cause, Causes
from palate_criteria.ranking.user import UserState

# Where nothing stands out.
USUAL = Reason(type="popular", text="Other diners go here.")
LITTLE_KNOWN = Reason(type="new", text="Little known so far.")

_NEW = Reason(type="new", text="New here.")
_FOR_ANYONE: dict[int, Reason] = {
    Cause.TREND: {"type": "trending", "text": "Gaining on other places lately."},
    Cause.LIKING: {"type": "well_rated", "text": "Rated better than most."},
    Cause.POPULARITY: {"type": "popular", "text": "Popular with diners."},
}
_HISTORY, _TAG, _CRITERIA = int(Cause.HISTORY), int(Cause.TAG), int(Cause.CRITERIA)


class Wording:
    """Puts the reasons for one user's list into words."""

    _fixed = _FOR_ANYONE | {
        Cause.NEARNESS: Reason(type="near_your_places", text="In an area you know.")
    }

    def __init__(self, catalogue: Catalogue, user: UserState) -> None:
        self._catalogue = catalogue
        self._user = user

    def reasons(
        self, items: Ints, causes: Causes, strengths: list[str | None]
    ) -> list[list[Reason]]:
        """Each item's reasons, best first. `strengths` has its criterion to praise, if any."""
        model, fixed = self._catalogue.model, self._fixed
        known = model.stats.table, model.mf.item_bias, self._catalogue.thresholds
        ranked, most = true_causes(causes.gains, items, *known), model.config.most_reasons
        rows, tags = causes.rows.tolist(), causes.tags.tolist()
        of_rows = {row: self._of_row(row) for row in set(rows) if row != NOTHING}
        trained, listed = self._catalogue.trained_count, []
        for item, own, row, tag, strength in zip(
            items.tolist(), ranked.tolist(), rows, tags, strengths, strict=True
        ):
            found: list[Reason] = []
            for cause in own:
                if cause in fixed:
                    reason: Reason | None = fixed[cause]
                elif cause == NOTHING:
                    break
                elif cause == _HISTORY:
                    reason = of_rows.get(row)
                elif cause == _TAG:
                    reason = None if tag == NOTHING else self._of_tag(self._spelt(item, tag))
                elif cause == _CRITERIA:
                    reason = _of_criterion(strength) if strength else None
                elif cause == Cause.INTENT:
                    reason = self._of_intent(item)
                else:
                    raise NotImplementedError(f"the cause {Cause(cause).name} has no wording")
                if reason:
                    found.append(reason)
            if item >= trained:
                found.append(_NEW)
            listed.append(found[:most] or [self._at_least(item)])
        return listed

    def _of_intent(self, item: int) -> Reason:
        if Kind.SAVE in self._user.signals[self._user.items == item, Signal.KIND]:
            return {"type": "you_saved", "text": "You saved it."}
        return {"type": "you_looked", "text": "You looked at it."}

    def _of_row(self, row: int) -> Reason | None:
        """A reason that cites the row's place, if it is visible and was liked or visited."""
        item, signals = self._user.items.item(row), self._user.signals[row].tolist()
        if not self._catalogue.visible[item]:
            return None
        item_id = self._catalogue.ids[item]
        name = self._catalogue.items[item_id].get("name")
        overall = signals[Signal.OVERALL]
        if overall >= self._catalogue.model.history.liked_from - ROUNDING:
            text = _because("liked", name)
            return {"type": "because_you_liked", "text": text, "item_id": item_id, "name": name}
        if overall == UNRATED and signals[Signal.KIND] >= BEEN:
            verb = "booked" if signals[Signal.KIND] == Kind.BOOK else "visited"
            text = _because(verb, name)
            return {"type": "because_you_visited", "text": text, "item_id": item_id, "name": name}
        return None

    def _of_tag(self, tag: str) -> Reason:
        return {
            "type": "matches_taste",
            "text": f"Tagged {tag}, like a place you picked.",
            "tag": tag,
        }

    def _spelt(self, item: int, code: int) -> str:
        """The tag, as the item spells it."""
        catalogue, codes = self._catalogue, self._catalogue.model.places.tag_codes
        for tag in catalogue.items[catalogue.ids[item]].get("tags") or ():
            if codes[folded(tag)] == code:
                break
        return tag

    def _at_least(self, item: int) -> Reason:
        model = self._catalogue.model
        is_known = model.stats.table[item, Stat.POPULARITY] >= model.config.fewest_guests
        return USUAL if is_known else LITTLE_KNOWN


class SimilarWording(Wording):
    """Puts the reasons for similar places into words. Its user is a visitor of the given item."""

    _fixed = _FOR_ANYONE | {Cause.NEARNESS: Reason(type="nearby", text="Close by.")}

    def _of_row(self, row: int) -> Reason:
        return {"type": "same_guests", "text": "The same diners go to both."}

    def _of_tag(self, tag: str) -> Reason:
        return {"type": "same_kind", "text": f"Also {tag}.", "tag": tag}


def _because(verb: str, name: str | None) -> str:
    return f"Because you {verb} {name}." if name else f"Because of a place you {verb}."


@cache
def _of_criterion(name: str) -> Reason:
    return {"type": "strong_on", "text": f"Strong on {name.replace('_', ' ')}.", "criterion": name}
