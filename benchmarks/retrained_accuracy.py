"""Lists from a training that keeps its settings, against one that tunes, on the same data.

The data has grown as far since those settings as it may before a training tunes again.
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import show
from harness.public_data import data_set
from palate.arrays import even_sample
from palate.ndcg import ndcg
from palate.registry.tuning import MOST_GROWTH
from palate.reports import interval
from palate.statistics import estimate
from palate_criteria.data.splits import evaluation_splits
from palate_criteria.data.tuning import catalogue_case
from palate_criteria.evaluation.methods.served import scorer_of
from palate_criteria.methods import METHODS
from palate_criteria.training.fit import TrainOptions, fit
from palate_criteria.training.trainer import train_model

_KEPT_SHARE, _JUDGES = 1 / MOST_GROWTH, 6_000


def achieved(model, split, users):
    score = scorer_of(model, METHODS["blend"], {})
    cases = (
        (user, *catalogue_case(split.train.targets, split.held, user)) for user in users.tolist()
    )
    return np.array([ndcg(score(user, items), hits) for user, items, hits in cases])


def judges(split):
    users = np.intersect1d(split.held.users[split.held.positive], split.train.users)
    return users[even_sample(len(users), _JUDGES)]


def compare(name):
    data = data_set(name)
    split = evaluation_splits(data.feedback, 0)[0]
    rows, options = split.train, TrainOptions()
    order = rows.dates if split.by_time else np.random.default_rng(0).random(len(rows))
    earlier = fit(rows.take(order <= np.quantile(order, _KEPT_SHARE)), data.places, options)
    kept = train_model(rows, data.places, earlier.settings)
    users = judges(split)
    ours, tuned = (achieved(m, split, users) for m in (kept, fit(rows, data.places, options).model))
    difference = interval(estimate(ours - tuned, users), "+.4f")
    return [name, f"{ours.mean():.4f}", f"{tuned.mean():.4f}", difference]


if __name__ == "__main__":
    threadpool_limits(1)
    names = sys.argv[1:] or ["ITM", "OpenTable", "Yahoo", "Hotels", "KualaLumpur"]
    show("NDCG@10 on one test split", ["Set", "Kept", "Tuned", "Difference"], *map(compare, names))
