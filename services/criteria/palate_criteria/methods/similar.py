"""Places like a given one: where its guests also go, of its kind, and near it."""

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate_criteria.data.feedback import Kind
from palate_criteria.data.interaction_weights import UNRATED, Signal
from palate_criteria.data.places import NO_TAG, nearness
from palate_criteria.explain.attribution import network_causes
from palate_criteria.methods.blend import BLEND
from palate_criteria.ranking.causes import NOTHING, Cause, Causes
from palate_criteria.ranking.features.build import FEATURE_NAMES
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import network_scores
from palate_criteria.ranking.query import Candidates, Method, Query
from palate_criteria.ranking.retrieval import likelihoods
from palate_criteria.ranking.top_k import top_k
from palate_criteria.ranking.user import UserState

_SHORTFALL = FEATURE_NAMES.index("shortfall")


def visitor_of(model: Recommender, item: int) -> UserState:
    """A user who has just been to the item, and nowhere else."""
    signals = np.zeros((1, len(Signal)), np.float32)
    signals[0, [Signal.WEIGHT, Signal.RECENT_WEIGHT]] = 1
    signals[0, [Signal.OVERALL, Signal.KIND]] = UNRATED, Kind.VISIT
    return model.cold_start_user()._replace(items=np.array([item], np.int32), signals=signals)


def similar_to(visitor: UserState) -> Method:
    """A method that ranks for the visitor, favouring likeness and a little the user's taste."""

    def retrieve(query: Query, size: int) -> Ints:
        odds = likelihoods(visitor.items, visitor.signals, query.model.retrieval_inputs)
        return top_k(odds, query.allowed, size)

    def features(query: Query, items: Ints) -> Floats:
        return query.model.features(visitor, items)

    def by_likeness(query: Query, found: Candidates, scores: Floats) -> Floats:
        weight = query.model.network.likeness_weight
        return np.asarray(scores + weight * likeness(query.model, visitor, found.items))

    def causes(query: Query, shown: Candidates) -> Causes:
        model, config = query.model, query.model.config
        found = network_causes(model, visitor, shown)
        if (rarities := _rarities(model, visitor, shown.items)).size:
            is_kind = rarities.max(1) >= config.least_named_rarity
            rarest = model.places.tags[shown.items, rarities.argmax(1)]
            found.tags[:] = np.where(is_kind, rarest, NOTHING)
            found.gains[:, Cause.TAG] += model.network.likeness_weight * rarities.max(1)
        # With fewer guests it would be untrue, and would show one person's outings.
        pairs = visitor.items[0], shown.items, *model.history.users_by_item
        found.gains[:, Cause.HISTORY] *= _share_guests(*pairs, config.fewest_guests)
        return found

    adjustments = by_likeness, _against_a_stranger
    return Method("Places like a given one", BLEND.score, causes, retrieve, features, adjustments)


def likeness(model: Recommender, visitor: UserState, items: Ints) -> Floats:
    """Each item's likeness to the visitor's, from 0 to 1: of the same kind, or else near."""
    points, config = model.places.points, model.config
    own, kind = points[visitor.items[0]], _rarities(model, visitor, items).max(axis=1, initial=0)
    near = own.any() * nearness(((points[items] - own) ** 2).sum(1), float(config.near_km))
    return np.asarray(np.maximum(kind, config.next_door_likeness * near))


def _against_a_stranger(query: Query, found: Candidates, scores: Floats) -> Floats:
    """Add what the user's taste adds to a stranger's. With no details, also discount popularity."""
    model, config = query.model, query.model.config
    is_bare, is_personal = not model.places.has_details, len(query.user.items) > 0
    if not (is_bare or is_personal):
        return scores
    of_stranger = model.features(model.cold_start_user(), found.items)
    of_stranger[_SHORTFALL] = 0  # or the penalty for bad ratings would be taken off too
    stranger = network_scores(model.network, of_stranger, found.overall, found.utility)
    if is_bare:
        scores -= config.popularity_discount * stranger
    if is_personal:
        of_user = model.features(query.user, found.items)
        own = network_scores(model.network, of_user, found.overall, found.utility)
        scores += config.own_taste_weight * (own - stranger)
    return scores


def _rarities(model: Recommender, visitor: UserState, items: Ints) -> Floats:
    """The rarity, 0 to 1, of each tag that an item shares with the visitor's: (items, tags)."""
    tags, shares, rare = model.places.tags, model.places.tag_shares, model.config.rare_tag_share
    own, rarity = tags[visitor.items[0]], np.zeros(len(shares))
    own = own[own != NO_TAG]
    rarity[own] = np.log(shares[own].clip(rare)) / np.log(rare)
    return rarity[tags[items]]


@finite_kernel
def _share_guests(own: int, items: Ints, starts: Ints, users: Ints, fewest: int) -> Ints:
    """1 for each item that shares `fewest` trained users with `own`. Each item's users ascend."""
    counts, trained = np.zeros(len(items), np.int64), len(starts) - 1
    for at, item in enumerate(items):
        if max(own, item) >= trained:
            continue
        mine, theirs = starts[own], starts[item]
        while mine < starts[own + 1] and theirs < starts[item + 1] and counts[at] < fewest:
            first, second = users[mine], users[theirs]
            counts[at] += first == second
            mine, theirs = mine + (first <= second), theirs + (second <= first)
    return counts // fewest
