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
from palate_criteria.components.mf import MFSettings
from palate_criteria.data.splits import evaluation_splits, validation_splits
from palate_criteria.data.tuning import catalogue_case
from palate_criteria.methods import METHODS
from palate_criteria.ranking.pipeline import Query, first_tier
from palate_criteria.training.fit import TrainOptions, fit
from palate_criteria.training.refit import Earlier, refit

_KEPT_SHARE, _JUDGES = 1 / MOST_GROWTH, 6_000


def achieved(model, split, users):
    found = []
    for user in users.tolist():
        items, hits = catalogue_case(split.train.targets, split.held, user)
        allowed, scores = np.zeros(split.train.item_count, bool), np.full(len(items), -np.inf)
        allowed[items] = True
        query = Query(model, model.user_state(user), allowed, 10, {})
        candidates, own = first_tier(METHODS["blend"], query)
        scores[items.searchsorted(candidates.items)] = own
        found.append(ndcg(scores, hits))
    return np.array(found)


def compare(name):
    data = data_set(name)
    split = evaluation_splits(data.feedback, 0)[0]
    rows, options = split.train, TrainOptions()
    order = rows.dates if split.by_time else np.random.default_rng(0).random(len(rows))
    earlier = fit(rows.take(order <= np.quantile(order, _KEPT_SHARE)), data.places, options)
    known = Earlier(earlier.model, np.arange(rows.user_count), MFSettings(**earlier.settings["mf"]))
    kept, _ = refit(rows, validation_splits(rows, 0), data.places, known, 0, 1)
    users = np.intersect1d(split.held.users[split.held.positive], rows.users)
    users = users[even_sample(len(users), _JUDGES)]
    ours, tuned = (achieved(m, split, users) for m in (kept, fit(rows, data.places, options).model))
    difference = interval(estimate(ours - tuned, users), "+.4f")
    return [name, f"{ours.mean():.4f}", f"{tuned.mean():.4f}", difference]


if __name__ == "__main__":
    threadpool_limits(1)
    names = sys.argv[1:] or ["ITM", "OpenTable", "Yahoo", "Hotels", "KualaLumpur"]
    show("NDCG@10 on one test split", ["Set", "Kept", "Tuned", "Difference"], *map(compare, names))
