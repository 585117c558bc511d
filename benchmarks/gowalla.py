"""Recall@20 and NDCG@20 with `variety` at 0, on Gowalla's published split (BARS Gowalla_m1)."""

import time

import numpy as np
import polars as pl

from benchmarks.measuring import show
from harness.public_data import DATA
from palate.reports import interval
from palate.statistics import estimate
from palate_criteria.data.feedback import UNDATED, Feedback, Kind
from palate_criteria.data.places import Places
from palate_criteria.methods import DEFAULT_METHOD, METHODS
from palate_criteria.ranking.pipeline import rank
from palate_criteria.ranking.query import RankRequest
from palate_criteria.training.fit import TrainOptions, fit

LIMIT = 20
DISCOUNTS = 1 / np.log2(np.arange(LIMIT) + 2)


def read_parts():
    """The training and test visits. Ids are shuffled, so that their order can tell nothing."""
    parts = [pl.read_csv(DATA / f"gowalla/{part}.csv.gz") for part in ("train", "test")]
    random, counts = np.random.default_rng(0), [last + 1 for last in pl.concat(parts).max().row(0)]
    users, items = (random.permutation(count).astype(np.int32) for count in counts)
    for part in parts:
        pairs = users[part["user_id"].to_numpy()], items[part["item_id"].to_numpy()]
        blanks = np.full((len(part), 1), np.nan, np.float32)
        kinds, dates = np.full(len(part), Kind.VISIT, np.int8), np.full(len(part), UNDATED)
        yield Feedback(*pairs, blanks, *counts, 0.75, kinds, dates).in_order()


def measures(model, test, user):
    """The recall and the NDCG of the user's list, among all items that they have not been to."""
    everything, wanted = np.ones(test.item_count, bool), test.items[test.rows_of(user)]
    method, users = METHODS[DEFAULT_METHOD], [model.user_state(user)]
    (ranking,) = rank([RankRequest(model, method, users, everything, LIMIT, variety=0)])
    hits = np.isin(ranking.shown.items, wanted)
    return hits.sum() / len(wanted), hits @ DISCOUNTS / DISCOUNTS[: len(wanted)].sum()


def main():
    train, test = read_parts()
    started = time.process_time()
    model = fit(train, Places.blank(train.item_count), TrainOptions()).model
    seconds, users = time.process_time() - started, np.unique(test.users)
    found = np.array([measures(model, test, user) for user in users.tolist()])
    show(
        "Gowalla, with 95% intervals",
        [f"Recall@{LIMIT}", f"NDCG@{LIMIT}"],
        [interval(estimate(values, users), ".4f") for values in found.T],
        note=f"Over {len(users):,} users. Training took {seconds:.0f} s of CPU time.",
    )


if __name__ == "__main__":
    main()
