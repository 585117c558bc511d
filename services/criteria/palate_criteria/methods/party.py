"""One list for several users."""

import numpy as np

from palate.answers.criteria import Strategy
from palate.arrays import Floats
from palate_criteria.ranking import pipeline
from palate_criteria.ranking.query import Candidates, Method, Query


def for_party(method: Method, strategy: Strategy) -> Method:
    """A copy of the method that scores each item by the members' mean score or their lowest."""

    def score(query: Query, found: Candidates) -> Floats:
        request, scores = query.request._replace(method=method), []
        for member in query.members:
            own = Query(request, query.model, member, query.members, query.visited, query.allowed)
            candidates = pipeline.featurise(own, [found.items])
            scores.append(pipeline.adjust(own, candidates, pipeline.score(own, candidates)))
        if strategy == "mean":
            return np.asarray(sum(scores) / len(scores))
        if method.is_relative and len(found.items):  # then each counts from that member's best
            alone = request._replace(passing=query.allowed, include_visited=True, is_party=False)
            alone = alone._replace(limit=1, offset=0, explains=False)
            bests = pipeline.rank([alone._replace(users=[user]) for user in request.users])
            scores = [own - best.scores[0] for own, best in zip(scores, bests, strict=True)]
        return np.asarray(np.min(scores, axis=0))

    return method._replace(score=score, adjustments=())
