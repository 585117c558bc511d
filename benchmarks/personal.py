"""Whether lists are personal and fit the moment, on Kuala Lumpur split by time."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from benchmarks.criteria_accuracy import ALS
from benchmarks.measuring import show
from benchmarks.site_pages import served
from palate.ndcg import DISCOUNTS, TOP
from palate.reports import comparison, interval
from palate.statistics import estimate
from palate_criteria.data.places import NO_TAG
from palate_criteria.evaluation.fold import Fold
from palate_criteria.evaluation.methods import EVALUATED
from palate_criteria.evaluation.tradeoff import varied_lists
from palate_criteria.serving import lists
from palate_criteria.serving.filters import Filters, Near
from palate_criteria.serving.lists import ListRequest
from palate_criteria.training.fit import TrainOptions
from palate_criteria.training.measures import Yardstick

HEAD = 50
SECOND_STOP_SECONDS = 8 * 3600
HALVINGS = 7


class TopFifty(Yardstick):
    @cached_property
    def is_head(self):
        guests = np.bincount(self.train.targets.items, minlength=self.train.item_count)
        return np.isin(np.arange(len(guests)), np.argsort(-guests, kind="stable")[:HEAD])


class City:
    """The data, its test split, and the service as trained on the part before it."""

    def __init__(self, name):
        self.data, self.split, self.index = served(name)
        self.numbers = {item_id: at for at, item_id in enumerate(self.data.item_ids)}
        self.yardstick = TopFifty(self.split.train, self.split.held, self.data.places)
        self.users = np.intersect1d(self.split.held.users, self.split.train.users)

    def cards(self, user, **fields):
        return lists.for_user(self.index, self.data.user_ids[user], ListRequest(**fields))["items"]

    def items(self, cards):
        return np.array([self.numbers[card["item_id"]] for card in cards], int)

    def measured(self, tops):
        """Each measure's value for each user, or NaN."""
        found = [self.yardstick.of(*case) for case in zip(self.users, tops, strict=True)]
        names = "ndcg", "tail_ndcg", "head_share", "own_kind"
        return {name: np.array([own.get(name, np.nan) for own in found]) for name in names}


def mean_of(values, users):
    return estimate(values[~np.isnan(values)], users[~np.isnan(values)])


def remembering(score):
    scores = {}

    def remembered(user, items):
        if user not in scores:
            scores[user] = score(user, items).astype(np.float32)
        return scores[user]

    return remembered


def at_the_share(city, model, baseline, share):
    """The baseline's lists, at the strongest variety that leaves them this head share."""
    low, high = 0.0, 3.0

    def tops(strength):
        return [next(varied_lists(model, baseline, user, [strength])) for user in city.users]

    for _ in range(HALVINGS):
        middle = (low + high) / 2
        is_above = city.measured(tops(middle))["head_share"].mean() >= share
        low, high = (middle, high) if is_above else (low, middle)
    return tops(low)


def default_lists(city):
    tops = {
        "Default": [city.items(city.cards(user)) for user in city.users],
        "variety 0": [city.items(city.cards(user, variety=0)) for user in city.users],
    }
    ours, trained, train = city.measured(tops["Default"]), city.index.published, city.split.train
    fold = Fold(train, city.data.places, TrainOptions(), by_time=True)
    # The served model numbers only the items that it saw, and the baselines number them all.
    model = fold.fitted.model
    config = replace(model.config, own_kind_weight=0, other_kind_weight=0)
    without_kinds = replace(model, config=config)
    for name, method in ({n: EVALUATED[n] for n in ("ease", "trending")} | {"als": ALS}).items():
        share = ours["head_share"].mean()
        baseline = remembering(method.build(fold))
        tops[f"{name}, re-ranked"] = at_the_share(city, model, baseline, share)
        tops[f"{name}, for the head alone"] = at_the_share(city, without_kinds, baseline, share)
    rows = [["List", "NDCG@10", "Default minus it", "Tail", "Head", "Commonest", "Own kind"]]
    for name, own in tops.items():
        found = city.measured(own)
        rows.append(
            [
                name,
                interval(mean_of(found["ndcg"], city.users)),
                comparison(mean_of(ours["ndcg"] - found["ndcg"], city.users)),
                interval(mean_of(found["tail_ndcg"], city.users)),
                f"{found['head_share'].mean():.1%}",
                f"{np.bincount(np.concatenate(own)).max() / len(own):.1%}",
                f"{np.nanmean(found['own_kind']):.1%}",
            ]
        )
    show("Lists", *rows, note=f"{len(city.users):,} users. Training chose {trained.variety}.")


def moments(city):
    """Each test visit of a returning user is a case."""
    feedback, train = city.data.feedback, city.split.train
    later = feedback.take(
        (feedback.dates > train.dates.max()) & np.isin(feedback.users, train.users)
    )
    later = later.take(np.lexsort((later.dates, later.users)))
    is_new, cases = ~np.isin(later.pairs, train.pairs), defaultdict(lambda: defaultdict(list))
    own = Filters(include_rated=True)
    for row, (user, item, date) in enumerate(
        zip(later.users, later.items, later.dates, strict=True)
    ):
        at, tried = datetime.fromtimestamp(date, UTC), {}
        tried["All visits, include_rated"] = {
            "plain": {"filters": own},
            "at": {"filters": own, "at": at},
        }
        if is_new[row]:
            tried["New places"] = {"plain": {}, "at": {"at": at}}
            if (
                row
                and later.users[row - 1] == user
                and date - later.dates[row - 1] < SECOND_STOP_SECONDS
            ):
                last = city.index.catalogue.items[city.data.item_ids[later.items[row - 1]]]
                near = Filters(near=Near(last["latitude"], last["longitude"], None))
                tried["Second stops"] = {"plain": {}, "at and near": {"at": at, "filters": near}}
        tops = {
            (title, name): city.items(city.cards(user, variety=0, **fields))
            for title, requests in tried.items()
            for name, fields in requests.items()
        }
        visits = Counter(train.items[train.rows_of(user)].tolist()).most_common(TOP)
        tops["All visits, include_rated", "own most visited"] = np.array([i for i, _ in visits])
        tops["All visits, include_rated", "again"] = city.items(city.cards(user, method="again"))
        for (title, name), top in tops.items():
            cases[title][name].append((user, (top == item) @ DISCOUNTS[: len(top)]))
    rows = [["Cases", "List", "NDCG@10", "Over plain", "Minus plain", "at minus it"]]
    for title, found in cases.items():
        (users, plain), (_, timed), *_ = map(np.transpose, found.values())
        for name, (_, own) in zip(found, map(np.transpose, found.values()), strict=True):
            differences = (comparison(estimate(gap, users)) for gap in (own - plain, timed - own))
            ratio = f"{own.mean() / plain.mean():.2f}"
            rows.append(
                [f"{title}: {len(users):,}", name, f"{own.mean():.4f}", ratio, *differences]
            )
    show("The moment, with variety 0", *rows)


def similar_places(city):
    kinds, shares, heads = city.data.places.kinds, [], []
    for item in np.flatnonzero(kinds.any(1)):
        answer = lists.similar(city.index, city.data.item_ids[item], None, ListRequest(5))
        top, own = city.items(answer["items"]), kinds[item][kinds[item] != NO_TAG]
        shares.append(np.isin(kinds[top], own).any(1).mean())
        heads.append(city.yardstick.is_head[top].mean())
    show(
        f"Similar places: the top five of {len(shares):,}",
        ["Of the same kind", "In the head"],
        [f"{np.mean(shares):.1%}", f"{np.mean(heads):.1%}"],
    )


def leading_reasons(city):
    pages = [[card["reasons"][0] for card in city.cards(user)] for user in city.users]
    most = [max(Counter(lead["text"] for lead in page).values()) for page in pages]
    types = Counter(lead["type"] for page in pages for lead in page)
    show(
        "Reasons",
        ["Pages where one sentence leads over five cards", "Leading types"],
        [
            f"{np.mean(np.array(most) > TOP / 2):.1%}",
            ", ".join(f"{name} {count / types.total():.0%}" for name, count in types.most_common()),
        ],
    )


def main():
    city = City("KualaLumpur")
    for measure in (leading_reasons, similar_places, moments, default_lists):
        measure(city)


if __name__ == "__main__":
    main()
