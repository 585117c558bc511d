"""A ranked list as the cards of a page."""

from collections.abc import Collection

import numpy as np

from palate.answers.criteria import Recommendation
from palate.arrays import Floats
from palate_criteria.models.causes import Causes
from palate_criteria.models.pipeline import Candidates
from palate_criteria.models.recommender import UtilityParams
from palate_criteria.serving.filters import Near
from palate_criteria.serving.index import CriteriaIndex
from palate_criteria.serving.reasons import Wording

_TINY = 1e-12


def cards(
    index: CriteriaIndex,
    shown: Candidates,
    scores: Floats,
    causes: Causes,
    params: UtilityParams,
    wording: Wording,
    been_to: Collection[int],
    near: Near | None,
) -> list[Recommendation]:
    catalogue, names, items = index.catalogue, index.schema.criteria, shown.items.tolist()
    criteria, margins = shown.predicted[:, 1:], catalogue.model.margins(shown.items)
    gaps = (criteria - params.expectation) / np.maximum(margins, _TINY)
    strengths = _strengths(index, criteria, margins, params)
    listed: list[Recommendation] = []
    for item, score, utility, (overall, *ratings), own_gaps, reasons in zip(
        items,
        scores.tolist(),
        shown.utility.tolist(),
        index.on_scale(shown.predicted).tolist(),
        gaps.tolist(),
        wording.reasons(shown.items, causes, strengths),
        strict=True,
    ):
        item_id = catalogue.ids[item]
        details = catalogue.items[item_id]
        criteria_of, exceeds, misses = {}, [], []
        for name, rating, gap in zip(names, ratings, own_gaps, strict=True):
            criteria_of[name] = rating
            if gap > 1:
                exceeds.append(name)
            elif gap < -1:
                misses.append(name)
        listed.append(
            {
                "item_id": item_id,
                "name": details.get("name"),
                "tags": details.get("tags") or [],
                "price": details.get("price"),
                "score": score,
                "overall": overall if index.model.has_ratings else None,
                "utility": utility if names else None,
                "criteria": criteria_of,
                "exceeds": exceeds,
                "misses": misses,
                "rated": item in been_to,
                "reasons": reasons,
            }
        )
    if near:
        distances = near.distances(catalogue.points[shown.items]).tolist()
        for card, km in zip(listed, distances, strict=True):
            card["distance_km"] = km
    return listed


def _strengths(
    index: CriteriaIndex, criteria: Floats, margins: Floats, params: UtilityParams
) -> list[str | None]:
    """Each item's criterion that is furthest above the user's level, if by a real gap.

    Not one that they have played down, by a low weight or a level under everyone's mean.
    """
    names = index.schema.criteria
    if not names:
        return [None] * len(criteria)
    leads = criteria - params.expectation - margins
    if wishes := params.wishes:
        is_played_down = (wishes.levels < index.model.mf.mean[1:]) | (wishes.weights < 1)
        leads[:, is_played_down] = 0
    best = zip(leads.argmax(1).tolist(), leads.max(1).tolist(), strict=True)
    return [names[at] if lead > 0 else None for at, lead in best]
