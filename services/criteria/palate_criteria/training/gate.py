"""The release gate's measure: the served lists, judged on rows that nothing was fitted to."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from palate.arrays import even_sample
from palate.database.bulk import batched
from palate.ndcg import TOP, ndcg_of_hits
from palate.registry.artifacts import Validation
from palate.statistics import standard_error
from palate_criteria.components.item_stats import Stat
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.places import Places
from palate_criteria.data.splits import GateSplit
from palate_criteria.methods import DEFAULT_METHOD, METHODS
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.pipeline import Ranking, rank
from palate_criteria.ranking.query import RankRequest
from palate_criteria.training.trainer import ModelSettings, train_model

_MOST_USERS, _USERS_A_BATCH = 4_000, 100
_PROTOCOL = 2


def train_and_judge(
    feedback: Feedback, split: GateSplit, places: Places, settings: ModelSettings, threads: int
) -> tuple[Recommender, Validation | None]:
    """The model of all the feedback, and how a twin that never saw `split.held` does on it."""
    with ThreadPoolExecutor(threads) as pool:
        twin, whole = (
            pool.submit(train_model, rows, places, settings) for rows in (split.train, feedback)
        )
        validation = judge(twin.result(), split.held)
        return whole.result(), validation


def served_lists(
    model: Recommender, users: Sequence[int], variety: float | None
) -> Iterator[Ranking]:
    """Each user's list, as the service gives it with no option but `variety`."""
    everything, method = np.ones(model.history.item_count, bool), METHODS[DEFAULT_METHOD]
    for batch in batched(users, _USERS_A_BATCH):
        states = map(model.user_state, batch)
        yield from rank(
            [RankRequest(model, method, [own], everything, variety=variety) for own in states]
        )


def judge(model: Recommender, held: Feedback) -> Validation | None:
    """The lists' NDCG on `held`'s positives, against most-liked; None with under two users.

    Variety is left out. It gives up NDCG on purpose, which must not look like a worse model.
    """
    liked = held.take(held.positive)
    users = np.unique(liked.users)
    users = users[even_sample(len(users), _MOST_USERS)]
    if len(users) < 2:
        return None
    most_liked = np.argsort(-model.stats.table[:, Stat.POSITIVES], kind="stable")
    hits = np.zeros((2, len(users), TOP), bool)
    for at, (query, shown, *_) in enumerate(served_lists(model, users.tolist(), variety=0)):
        leading = most_liked[: TOP + len(query.visited)]
        for own, top in zip(
            hits, (shown.items, leading[query.allowed[leading]][:TOP]), strict=True
        ):
            own[at, : len(top)] = (top[:, None] == liked.items[liked.rows_of(users[at])]).any(1)
    achieved, baseline = (ndcg_of_hits(own, np.diff(liked.starts)[users]) for own in hits)
    return Validation(
        metric="NDCG@10",
        baseline_name="most-liked",
        score=float(achieved.mean()),
        baseline=float(baseline.mean()),
        error=standard_error(achieved - baseline),
        cases=len(users),
        protocol=_PROTOCOL,
    )
