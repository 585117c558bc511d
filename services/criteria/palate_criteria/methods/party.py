"""One list for several users."""

import numpy as np

from palate.answers.criteria import Strategy
from palate.arrays import Floats
from palate_criteria.ranking import pipeline
from palate_criteria.ranking.causes import Cause, Causes
from palate_criteria.ranking.query import Candidates, Method, Query


def for_party(method: Method, strategy: Strategy) -> Method:
    """A method, for one request, that scores by the members' mean score or by their lowest."""
    suiting_all: set[int] = set()

    def score(query: Query, found: Candidates) -> Floats:
        request, scores, overall = query.request._replace(method=method), [], []
        for member in query.members:
            own = query._replace(request=request, user=member)
            candidates = pipeline.featurise(own, [found.items])
            scores.append(pipeline.adjust(own, candidates, pipeline.score(own, candidates)))
            overall.append(candidates.overall)
        suiting_all.update(_suiting_all(query, found, np.array(scores), np.array(overall)))
        if strategy == "mean":
            return np.asarray(sum(scores) / len(scores))
        if method.is_relative and len(found.items):  # then each counts from that member's best
            alone = request._replace(passing=query.allowed, include_visited=True, variety=0)
            alone = alone._replace(limit=1, offset=0, explains=False, is_party=False)
            bests = pipeline.rank([alone._replace(users=[user]) for user in request.users])
            scores = [own - best.scores[0] for own, best in zip(scores, bests, strict=True)]
        return np.asarray(np.min(scores, axis=0))

    def causes(query: Query, shown: Candidates) -> Causes:
        found = method.causes(query, shown)
        found.gains[:, Cause.PARTY] = [item in suiting_all for item in shown.items.tolist()]
        return found

    return method._replace(score=score, causes=causes, adjustments=())


def _suiting_all(query: Query, found: Candidates, scores: Floats, overall: Floats) -> list[int]:
    """The items among each member's best candidates, where none is expected to eat poorly.

    `scores` and `overall` are (members, candidates).
    """
    model, members = query.model, query.members
    first = scores[:, : model.config.candidates]
    place = int((first.shape[1] - 1) * min(model.config.suiting_share, 1))
    if place < 1 or len(members) < 2 or not any(len(member.items) for member in members):
        return []
    is_suited = scores > -np.partition(-first, place)[:, place, None]
    if model.has_ratings:
        is_suited &= overall > model.history.poor_up_to
    return list(found.items[is_suited.all(0)].tolist())
