"""One list for several users."""

import numpy as np

from palate.answers.criteria import Strategy
from palate.arrays import Floats, Ints
from palate_criteria.ranking import pipeline
from palate_criteria.ranking.causes import Cause, Causes
from palate_criteria.ranking.query import Candidates, Method, Query
from palate_criteria.ranking.reach import within_reach


def for_party(method: Method, strategy: Strategy) -> Method:
    """A method, for one request, that scores by the members' mean score or by their lowest."""
    suiting_all: set[int] = set()

    def score(query: Query, found: Candidates) -> Floats:
        request = query.request._replace(method=method)
        for_each = [
            _scored(query._replace(request=request, user=own), found) for own in query.members
        ]
        scores, overall = np.transpose(for_each, (1, 0, 2))
        if request.explains and all(len(own.items) for own in query.members):
            stranger = query._replace(request=request, user=query.model.cold_start_user())
            lifts = scores - _scored(stranger, found)[0]
            suiting_all.update(_suiting_all(query, found.items, scores, lifts, overall))
        if strategy == "mean":
            return np.asarray(scores.mean(0))
        if method.is_relative and len(found.items):  # then each counts from that member's best
            alone = request._replace(passing=query.allowed, include_visited=True, variety=0)
            alone = alone._replace(limit=1, offset=0, explains=False, is_party=False)
            bests = pipeline.rank([alone._replace(users=[user]) for user in request.users])
            scores -= np.array([best.scores[:1] for best in bests])
        return np.asarray(scores.min(0))

    def causes(query: Query, shown: Candidates) -> Causes:
        found = method.causes(query, shown)
        found.gains[:, Cause.PARTY] = [item in suiting_all for item in shown.items.tolist()]
        return found

    return method._replace(score=score, causes=causes, adjustments=())


def _scored(query: Query, found: Candidates) -> tuple[Floats, Floats]:
    """The candidates' scores and predicted ratings, for the query's user alone."""
    own = pipeline.featurise(query, [found.items])
    return pipeline.adjust(query, own, pipeline.score(query, own)), own.overall


def _suiting_all(
    query: Query, items: Ints, scores: Floats, lifts: Floats, overall: Floats
) -> list[int]:
    """The items that are among each member's best, and that suit each more than they do anyone.

    The arrays are (members, items), and `lifts` are over a stranger's scores. No member may be
    expected to eat poorly there, or have it out of reach.
    """
    model, first = query.model, min(len(items), query.model.config.candidates)
    place = int((first - 1) * min(model.config.suiting_share, 1))
    if place < 1 or len(query.members) < 2:
        return []
    is_suited = scores > -np.partition(-scores[:, :first], place)[:, place, None]
    is_suited &= lifts > np.partition(lifts[:, :first], first // 2)[:, first // 2, None]
    if model.has_ratings:
        is_suited &= overall > model.history.poor_up_to
    for own, member in zip(is_suited, query.members, strict=True):
        is_near = within_reach(model.places, member.been_to, query.request.reach_km)
        if is_near is not None:
            own &= is_near[items]
    return list(items[is_suited.all(0)].tolist())
