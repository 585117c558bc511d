"""What the lists lose without some features: paired over users, on one test split of each set."""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import show
from benchmarks.retrained_accuracy import achieved, judges
from harness.public_data import data_set
from palate.reports import interval
from palate.statistics import estimate
from palate_criteria.data.splits import evaluation_splits
from palate_criteria.training.fit import TrainOptions, fit

WITHOUT = {
    "The low-rank cosines": ("low_rank_cosine", "coarse_cosine"),
    "Two of the four trends": ("trend_fastest", "trend_slow"),
}


def compare(name):
    data = data_set(name)
    split = evaluation_splits(data.feedback, 0)[0]
    users = judges(split)

    def ndcg_without(features):
        model = fit(split.train, data.places, TrainOptions(ignored_features=features)).model
        return achieved(model, split, users)

    whole = ndcg_without(())
    changes = [
        interval(estimate(ndcg_without(features) - whole, users), "+.4f")
        if split.by_time or not features[0].startswith("trend")
        else ""
        for features in WITHOUT.values()
    ]
    return [name, f"{np.mean(whole):.4f}", *changes]


if __name__ == "__main__":
    threadpool_limits(1)
    names = sys.argv[1:] or ["KualaLumpur", "Yahoo", "Hotels", "MovieTweetings", "Gowalla"]
    show("NDCG@10, and its change without", ["Set", "With all", *WITHOUT], *map(compare, names))
