"""A ranked list as the cards of a page."""

from functools import lru_cache

import numpy as np

from palate.answers.criteria import Recommendation
from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.explain.facts import margins
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.ranking.causes import NOTHING
from palate_criteria.ranking.pipeline import Ranking
from palate_criteria.serving.filters import Near
from palate_criteria.serving.reasons import reasons_for
from palate_criteria.utility.preferences import UtilityParams


def cards(
    index: CriteriaIndex, ranking: Ranking, near: Near | None, like: int
) -> list[Recommendation]:
    """The cards of a ranking. `like` is the item that they are similar to, or NOTHING."""
    query, shown, scores, _ = ranking
    catalogue, names, params = (
        index.catalogue,
        tuple(index.schema.criteria),
        query.user.utility_params,
    )
    # A party's cards tell of no member's outings.
    shows_visits = query.request.include_visited and not query.request.is_party
    been_to = set(query.visited.tolist()) if shows_visits else ()
    least, ignored = margins(catalogue.model, shown.items), _played_down(index, params)
    over, under, strongest = _judged(shown.predicted, params.expectation, least, ignored)
    ids, details_of, has_ratings = catalogue.ids, catalogue.items.get, index.published.has_ratings
    distances = near.distances(catalogue.points[shown.items]) if near else None
    listed: list[Recommendation] = []
    for item, score, utility, ratings, exceeds, misses, reasons in zip(
        shown.items.tolist(),
        scores.tolist(),
        shown.utility.tolist(),
        index.on_scale(shown.predicted).tolist(),
        over.tolist(),
        under.tolist(),
        reasons_for(index, ranking, strongest, distances, like),
        strict=True,
    ):
        item_id = ids[item]
        details = details_of(item_id) or {}
        listed.append(
            {
                "item_id": item_id,
                "name": details.get("name"),
                "tags": details.get("tags") or [],
                "price": details.get("price"),
                "score": score,
                "overall": ratings[0] if has_ratings else None,
                "utility": utility if names else None,
                "criteria": dict(zip(names, ratings[1:])) if names else {},  # noqa: B905
                "exceeds": _named(names, exceeds),
                "misses": _named(names, misses),
                "rated": item in been_to,
                "reasons": reasons,
            }
        )
    if distances is not None:
        for card, km in zip(listed, distances.tolist(), strict=True):
            card["distance_km"] = km
    return listed


@lru_cache(maxsize=4_096)
def _named(names: tuple[str, ...], bits: int) -> list[str]:
    return [name for at, name in enumerate(names) if bits >> at & 1]


def _played_down(index: CriteriaIndex, params: UtilityParams) -> int:
    """A bit mask of the criteria with a low stated weight, or a level under everyone's mean."""
    if not (preferences := params.preferences):
        return 0
    is_played_down = (preferences.levels < index.published.mf.mean[1:]) | (preferences.weights < 1)
    return sum(1 << at for at in np.flatnonzero(is_played_down).tolist())


@finite_kernel
def _judged(predicted: Floats, expectation: Floats, margins: Floats, played_down: int) -> Ints:
    """Three rows: a bit for each criterion that is over the user's level by a real gap, the same
    for those under it, and the one that is furthest over and not played down.
    """
    judged = np.zeros((3, len(predicted)), np.int64)
    over, under, strongest = judged[0], judged[1], judged[2]
    for slot in range(len(predicted)):
        strongest[slot], best = NOTHING, 0.0
        for at in range(len(expectation)):
            gap, margin = predicted[slot, 1 + at] - expectation[at], margins[slot, at]
            over[slot] |= int(gap > margin) << at
            under[slot] |= int(gap < -margin) << at
            if gap - margin > best and not played_down >> at & 1:
                strongest[slot], best = at, gap - margin
    return judged
