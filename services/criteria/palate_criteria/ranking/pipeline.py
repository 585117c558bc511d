"""The ranker. Serving, export, evaluation and the release gate all call `rank`.

A method supplies what differs at each stage. The default one is in methods/blend.py.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.ranking.causes import Causes
from palate_criteria.ranking.fatigue import before_todays_views
from palate_criteria.ranking.moment import moment_lifts
from palate_criteria.ranking.query import Candidates, Query, RankRequest, every_allowed
from palate_criteria.ranking.reach import around, within_reach
from palate_criteria.ranking.rerank import rerank
from palate_criteria.ranking.user import as_one


class Ranking(NamedTuple):
    """A page of a list, best first. It has `causes` if its request `explains`."""

    query: Query
    shown: Candidates
    scores: Floats
    causes: Causes | None


def rank(requests: Sequence[RankRequest]) -> list[Ranking]:
    """A ranking for each request. Each stage takes the whole batch before the next begins."""
    queries = list(map(read_history, requests))
    queries = list(map(filter_visited, queries))
    tiers = list(map(retrieve, queries))
    candidates = list(map(featurise, queries, tiers))
    scores = list(map(score, queries, candidates))
    scores = list(map(adjust, queries, candidates, scores))
    scores = list(map(rerank, queries, tiers, candidates, scores))
    pages = list(map(top_n, queries, candidates, scores))
    return list(map(explain, pages))


def read_history(request: RankRequest) -> Query:
    """Build the query: whom the list is for, where all have been, and what it is to allow for."""
    model, method, variety = request.model, request.method, request.variety or None
    members = [
        before_todays_views(model, user).stating(request.preferences) for user in request.users
    ]
    user = as_one(members) if request.is_party else members[0]
    visited = members[0].been_to
    if len(members) > 1:
        shared = set.intersection(*(set(member.been_to.tolist()) for member in members))
        visited = np.fromiter(shared, np.int32)
    if request.variety is None and method.gives_log_odds and method.among != "visited":
        variety = model.variety if method.is_varied else 0.0
    lifts = moment_lifts(model, request.at, request.near) if method.gives_log_odds else None
    return Query(request, model, user, members, visited, variety, lifts, request.passing)


def filter_visited(query: Query) -> Query:
    if query.request.method.among == "visited":
        allowed = np.zeros_like(query.allowed)
        allowed[query.visited] = query.allowed[query.visited]
    elif query.request.include_visited:
        return query
    else:
        allowed = query.allowed.copy()
        allowed.put(query.visited, False)
    return query._replace(allowed=allowed)


def retrieve(query: Query) -> list[Ints]:
    """The items to score, in tiers. A long list adds ever wider ones until it has enough."""
    request, config = query.request, query.model.config
    choose = every_allowed if request.is_chosen else request.method.retrieve
    tiers: list[Ints] = []
    wanted = request.offset + request.limit
    for part in _near_and_then_far(query):
        size = config.candidates
        found = choose(part, size)
        tiers.append(found)
        while len(found) < wanted and len(found) < np.count_nonzero(part.allowed):
            size *= config.tier_growth
            tiers.append(np.setdiff1d(choose(part, size), found))
            found = np.concatenate([found, tiers[-1]])
        if (wanted := wanted - len(found)) <= 0:
            break
    return tiers


def _near_and_then_far(query: Query) -> Iterator[Query]:
    """The query for the items within reach, for those that nothing is known of, and for the rest.

    Reach is from `near`, or else from the members' places. An item with guests but no location
    counts as within it.
    """
    request, places, is_near = query.request, query.model.places, None
    if query.variety is not None and request.near is not None:
        is_near = around(places, request.near[None], request.reach_km)
    elif query.variety is not None and places.span:
        been_to = np.concatenate([member.been_to for member in query.members])
        is_near = within_reach(places, been_to, request.reach_km)
    if is_near is None:
        yield query
        return
    if places.is_unlocated.any():
        is_near |= places.is_unlocated & query.model.stats.has_guests
    for part in (is_near, places.is_unlocated & ~is_near, ~places.is_unlocated & ~is_near):
        yield query._replace(allowed=query.allowed & part)


def featurise(query: Query, tiers: list[Ints]) -> Candidates:
    """The items with their predicted ratings, their utility, and the method's features."""
    items = tiers[0] if len(tiers) == 1 else np.concatenate(tiers)
    predicted = query.model.predict(query.user, items)
    utility = query.user.utility_params.utility(predicted)
    features = query.request.method.features(query, items)
    return Candidates(items, predicted, predicted[:, 0].copy(), utility, features)


def score(query: Query, candidates: Candidates) -> Floats:
    return query.request.method.score(query, candidates)


def adjust(query: Query, candidates: Candidates, scores: Floats) -> Floats:
    for adjustment in query.request.method.adjustments:
        scores = adjustment(query, candidates, scores)
    return scores


def top_n(query: Query, candidates: Candidates, scores: Floats) -> Ranking:
    """The page of the best-scored candidates that the request asks for."""
    request, items = query.request, candidates.items
    end, order = request.offset + request.limit, (-scores).argsort()
    leading = scores[order[: end + 1]].tolist()
    if len(set(leading)) < len(leading):
        ids = request.ids or range(len(query.allowed))
        contenders = np.flatnonzero(scores >= leading[-1]).tolist()
        order = np.array(sorted(contenders, key=lambda at: (-scores[at], ids[items.item(at)])))
    page = order[request.offset : end]
    return Ranking(query, candidates.take(page), scores[page], None)


def explain(ranking: Ranking) -> Ranking:
    query, shown, scores, _ = ranking
    if not query.request.explains:
        return ranking
    return Ranking(query, shown, scores, query.request.method.causes(query, shown))
