"""The reasons for a ranked list."""

from datetime import datetime

import numpy as np

from palate.answers.criteria import Reason
from palate.arrays import Floats, Ints
from palate.hours import NO_HOURS
from palate_criteria.data.names import UNNAMED
from palate_criteria.explain.claims import Page, claims_of
from palate_criteria.explain.facts import are_busy
from palate_criteria.online.catalogue import Catalogue
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.ranking.causes import NOTHING
from palate_criteria.ranking.pipeline import Ranking
from palate_criteria.serving.wording import worded

_MINUTES_AN_HOUR = 60


def reasons_for(
    index: CriteriaIndex, ranking: Ranking, strengths: Ints, distances: Floats | None, like: int
) -> list[list[Reason]]:
    """Each card's reasons. It may have a criterion to praise, and a distance from `near` in km."""
    query, shown, _, causes = ranking
    assert causes is not None
    catalogue, items, at = index.catalogue, shown.items, query.request.at
    minutes = busy_hours = np.full(len(items), NOTHING)
    if query.lifts is not None and distances is not None:
        minutes = _walking_minutes(catalogue, distances)
    if query.lifts is not None and at and catalogue.model.crowds.has_hours:
        busy_hours = _busy_hours(catalogue, items, at)
    of_cards = items, *causes, strengths, minutes, busy_hours
    page = Page(*of_cards, query.user.items, query.user.signals, like, catalogue.new_since())
    return worded(catalogue, index.schema.criteria, claims_of(page, catalogue.facts))


def _walking_minutes(catalogue: Catalogue, distances: Floats) -> Ints:
    """The minutes that each walk takes, or NOTHING where it is too far."""
    config = catalogue.model.config
    minutes = np.ceil(_MINUTES_AN_HOUR * distances / config.walking_km_an_hour).astype(int)
    return np.where(minutes <= config.most_walk_minutes, np.maximum(minutes, 1), NOTHING)


def _busy_hours(catalogue: Catalogue, items: Ints, at: datetime) -> Ints:
    """The hour on each item's clock, or NOTHING where it is closed or not busy then."""
    places, schedules = catalogue.model.places, catalogue.hours[items]
    may_be_open = schedules == NO_HOURS
    if not may_be_open.all():
        may_be_open |= catalogue.schedules.open_at(at)[schedules]
    hours = places.hours_at(at)
    hours[UNNAMED] = at.hour  # with no zone, the diner's clock names the meal
    is_busy = may_be_open & are_busy(catalogue.model, items, at)
    return np.where(is_busy, hours[places.zones.codes[items]], NOTHING)
