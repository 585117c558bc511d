"""How much being of the same kind, or near, counts among similar places."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from palate.arrays import Floats, even_sample
from palate.ndcg import TOP, ndcg_of_hits
from palate.statistics import standard_error
from palate_criteria.components.item_stats import Stat
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.splits import Split
from palate_criteria.methods.similar import likeness, similar_to, visitor_of
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import LEAST_LIKENESS_WEIGHT, Network
from palate_criteria.ranking.pipeline import rank
from palate_criteria.ranking.query import RankRequest

_WEIGHTS = np.array([LEAST_LIKENESS_WEIGHT, 0.75, 1, 1.5, 2, 4])
_JUDGES = 1_000
# The network has learned from these same cases, so they flatter it.
_STANDARD_ERRORS = 3
# With too few cases to judge by, the diner's expectation decides.
_FEWEST_CASES, _UNJUDGED_WEIGHT = 500, 4.0


def tune_likeness_weight(network: Network, splits: list[Split], models: list[Recommender]) -> float:
    """The largest weight at which similar places still predict better than the most-liked list.

    A diner expects the same kind of place, though their next visit is often of another.
    """
    if not models[0].places.has_details:
        return LEAST_LIKENESS_WEIGHT
    unweighted = network._replace(likeness_weight=0.0)
    leads = np.array(
        [
            lead
            for split, model in zip(splits, models, strict=True)
            for lead in _leads(replace(model, network=unweighted), split.held)
        ]
    ).reshape(-1, len(_WEIGHTS))
    if len(leads) < _FEWEST_CASES:
        return _UNJUDGED_WEIGHT
    is_ahead = [own.mean() > _STANDARD_ERRORS * standard_error(own) for own in leads.T]
    return float(_WEIGHTS[is_ahead].max(initial=LEAST_LIKENESS_WEIGHT))


def _leads(model: Recommender, held: Feedback) -> Iterator[Floats]:
    """For each user, how far places like their last beat most-liked in NDCG, at each weight."""
    before, after = model.history.targets, held.take(held.positive)
    popular = np.argsort(-model.stats.table[:, Stat.POSITIVES], kind="stable")
    users = np.intersect1d(before.users, after.users)
    for user in users[even_sample(len(users), _JUDGES)].tolist():
        been, hits = before.items[before.rows_of(user)], after.items[after.rows_of(user)]
        visitor = visitor_of(model, been[before.dates[before.rows_of(user)].argmax()])
        allowed = np.ones(before.item_count, bool)
        allowed[been] = False
        stranger, size = [model.cold_start_user()], model.config.candidates
        ((_, found, scores, _),) = rank(
            [RankRequest(model, similar_to(visitor), stranger, allowed, size)]
        )
        weighted = scores + _WEIGHTS[:, None] * likeness(model, visitor, found.items)
        leading = popular[: TOP + len(been)]
        tops = np.vstack(
            [leading[allowed[leading]][:TOP], found.items[np.argsort(-weighted)[:, :TOP]]]
        )
        baseline, *achieved = ndcg_of_hits(np.isin(tops, hits), np.full(len(tops), len(hits)))
        yield np.array(achieved) - baseline
