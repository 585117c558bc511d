"""Places like a given one: where its guests also go, of its kind, and near it."""

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.data.feedback import Kind
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.data.places import NO_TAG
from palate_criteria.explain.attribution import blend_causes
from palate_criteria.explain.claims import FEWEST_GUESTS
from palate_criteria.ranking.causes import NOTHING, Cause, Causes
from palate_criteria.ranking.features.build import ranking_features
from palate_criteria.ranking.features.columns import Feature
from palate_criteria.ranking.model import Recommender, UserState
from palate_criteria.ranking.pipeline import Candidates, Method, Query
from palate_criteria.ranking.retrieval import likeliest

# With no tags or coordinates to go by, this much of a stranger's score is taken off. Otherwise
# every place would be like the most popular ones.
_LESS_POPULAR = 0.5
# A tag that this share of the items have, or fewer, fully marks a kind.
_RARE_SHARE = 0.13
# A tag that over a third or so of them have is not worth naming.
_LEAST_RARITY = 0.55
# Next door is this much of a likeness, and half of that at this distance.
_NEARNESS_SHARE, _NEAR_KM = 0.7, 1.5
_OWN_TASTE = 0.25


def visitor_of(model: Recommender, item: int) -> UserState:
    """A user who has just been to the item, and nowhere else."""
    signals = np.zeros((1, len(Signal)), np.float32)
    signals[0, [Signal.WEIGHT, Signal.RECENT_WEIGHT]] = 1
    signals[0, [Signal.OVERALL, Signal.KIND]] = UNRATED, Kind.VISIT
    return model.cold_start_user()._replace(items=np.array([item], np.int32), signals=signals)


def _rarities(model: Recommender, visitor: UserState, items: Ints) -> Floats:
    """(items, most tags): from 0 to 1 for each tag that an item shares with the visitor's."""
    tags, shares = model.places.tags, model.places.tag_shares
    own, rarity = tags[visitor.items[0]], np.zeros(len(shares))
    own = own[own != NO_TAG]
    rarity[own] = np.log(shares[own].clip(_RARE_SHARE)) / np.log(_RARE_SHARE)
    return rarity[tags[items]]


def likeness(model: Recommender, visitor: UserState, items: Ints) -> Floats:
    """From 0 to 1: being of the same kind as the visitor's item, or else near it."""
    points = model.places.points
    own, kind = points[visitor.items[0]], _rarities(model, visitor, items).max(axis=1, initial=0)
    nearness = own.any() / (1 + ((points[items] - own) ** 2).sum(1) / _NEAR_KM**2)
    return np.asarray(np.maximum(kind, _NEARNESS_SHARE * nearness))


def _shared_guests(model: Recommender, visitor: UserState, items: Ints) -> Ints:
    """As training saw them."""
    return _count_shared(visitor.items[0], items, *model.history.users_by_item)


@finite_kernel
def _count_shared(own: int, items: Ints, starts: Ints, users: Ints) -> Ints:
    """Each item's users ascend. Counting stops at FEWEST_GUESTS."""
    counts, trained = np.zeros(len(items), np.int64), len(starts) - 1
    for slot, item in enumerate(items):
        if max(own, item) >= trained:
            continue
        mine, theirs = starts[own], starts[item]
        while mine < starts[own + 1] and theirs < starts[item + 1] and counts[slot] < FEWEST_GUESTS:
            first, second = users[mine], users[theirs]
            counts[slot] += first == second
            mine, theirs = mine + (first <= second), theirs + (second <= first)
    return counts


def similar_to(visitor: UserState) -> Method:
    def candidates(query: Query, size: int) -> Ints:
        return likeliest(query.model, visitor, query.allowed, size)

    def features(model: Recommender, _: UserState, items: Ints) -> Floats:
        return ranking_features(model, visitor, items)

    def score(query: Query, found: Candidates) -> Floats:
        model, predictions = query.model, (found.overall, found.utility)
        scores = model.blend.score(found.features, *predictions)
        scores += model.blend.likeness_weight * likeness(model, visitor, found.items)
        is_bare, is_personal = not model.places.has_details, len(query.user.items) > 0
        if not (is_bare or is_personal):
            return scores
        of_stranger = ranking_features(model, model.cold_start_user(), found.items)
        # Or the penalty for bad ratings would be taken off too.
        of_stranger[:, Feature.SHORTFALL] = 0
        stranger = model.blend.score(of_stranger, *predictions)
        if is_bare:
            scores -= _LESS_POPULAR * stranger
        if is_personal:
            of_user = ranking_features(model, query.user, found.items)
            scores += _OWN_TASTE * (model.blend.score(of_user, *predictions) - stranger)
        return scores

    def causes(query: Query, shown: Candidates) -> Causes:
        model = query.model
        found = blend_causes(model, visitor, shown.items, shown.features, shown.overall)
        if (rarities := _rarities(model, visitor, shown.items)).size:
            is_kind = rarities.max(1) >= _LEAST_RARITY
            rarest = model.places.tags[shown.items, rarities.argmax(1)]
            found.tags[:] = np.where(is_kind, rarest, NOTHING)
            found.gains[:, Cause.TAG] += model.blend.likeness_weight * rarities.max(1)
        # With fewer it would be untrue, and would show one person's outings.
        is_shared = _shared_guests(model, visitor, shown.items) >= FEWEST_GUESTS
        found.gains[:, Cause.HISTORY] *= is_shared
        return found

    return Method(score, causes, "Places like a given one", candidates, features)
