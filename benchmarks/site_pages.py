"""Whether the labels, reasons, wishes and parties are true, on the public sets."""

import tempfile
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl

from benchmarks.measuring import show
from harness.data import train_criteria
from harness.installation import Installation
from harness.public_data import DATA, IMPORTS
from palate.arrays import even_sample
from palate.reports import comparison
from palate.statistics import estimate
from palate_criteria.data.splits import evaluation_splits
from palate_criteria.serving import answers, lists
from palate_criteria.serving.answers import NamedPreferences
from palate_criteria.serving.filters import Filters
from palate_criteria.serving.lists import ListRequest
from palate_criteria.serving.replica import criteria_replica
from palate_criteria.storage.dataset import Dataset
from palate_criteria.storage.ratings import delete_ratings
from palate_criteria.storage.tables import events

USERS = 600
FALLBACKS = "in_your_area", "others_go_here", "little_known"


def served(name, holding_out=True):
    """The data, its first split, and what `train` serves from that split's training part."""
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder))
        database = installation.home.database
        IMPORTS[name](database, Path(folder))
        data = Dataset.read(database)
        split = evaluation_splits(data.feedback, 0)[0]
        with database.write("criteria") as write:
            if holding_out and split.by_time:
                write.connection.execute(
                    events.delete().where(events.c.date > split.train.dates.max())
                )
            elif holding_out:
                pairs = zip(split.held.users, split.held.items, strict=True)
                delete_ratings(write, [(data.user_ids[u], data.item_ids[i]) for u, i in pairs])
        train_criteria(installation)
        return data, split, criteria_replica(installation.home).snapshot()


def among(item_ids, **fields):
    filters = Filters(item_ids=item_ids, include_rated=True)
    return ListRequest(1_000, filters=filters, variety=0, **fields)


def sampled(users):
    users = np.unique(users)
    return users[even_sample(len(users), USERS)].tolist()


def labels(name, data, split, index):
    """Each held-out criterion rating, less that user's mean for the criterion in training."""
    train, held, span = split.train, split.held, data.schema.scale.high - data.schema.scale.low
    found, situations = defaultdict(list), Counter()
    for user in np.intersect1d(held.users, train.users).tolist():
        user_id, rows = data.user_ids[user], held.rows_of(user)
        given = np.ma.masked_invalid(train.criteria[train.rows_of(user)]).mean(0).filled(np.nan)
        values = dict(
            zip((data.item_ids[i] for i in held.items[rows]), held.values[rows], strict=True)
        )
        for item in lists.for_user(index, user_id, among(list(values)))["items"]:
            for criterion, gap in zip(
                data.schema.criteria, values[item["item_id"]][1:] - given, strict=True
            ):
                label = next((key for key in ("exceeds", "misses") if criterion in item[key]), "")
                found[label] += [] if np.isnan(gap) else [(user, span * gap)]
        adored = [item_id for item_id, own in values.items() if (own == 1).all()]
        for item in answers.utilities(index, user_id, adored, NamedPreferences(), "pemc")["items"]:
            situations[item["situation"]] += 1

    def lead(first, second):
        """A difference of two means, as one value a case, so that its error is by users."""
        (users, high), (others, low) = (np.transpose(found[key]) for key in (first, second))
        count = len(high) + len(low)
        spread = np.append((high - high.mean()) / len(high), (low.mean() - low) / len(low)) * count
        return comparison(estimate(spread + high.mean() - low.mean(), np.append(users, others)))

    cards = [
        item
        for user in sampled(train.users)
        for item in lists.for_user(index, data.user_ids[user], ListRequest())["items"]
    ]
    return [
        name,
        lead("exceeds", ""),
        lead("", "misses"),
        f"{np.mean([len(card['misses']) == len(card['criteria']) for card in cards]):.1%}",
        f"{np.mean([card['reasons'][0]['type'] in FALLBACKS for card in cards]):.1%}",
        f"{situations['under'] / situations.total():.1%}",
    ]


def wishes(data, index):
    """The mean, over a list, of each item's real mean rating on the criterion."""
    feedback, names, rows = data.feedback, data.schema.criteria, []
    real = {
        item_id: data.schema.scale.from_unit(
            np.nanmean(feedback.criteria[feedback.items == item], 0)
        )
        for item, item_id in enumerate(data.item_ids)
    }
    users = sampled(feedback.users)

    def means(method, preferences):
        asked = ListRequest(method=method, preferences=preferences)
        found = (lists.for_user(index, data.user_ids[user], asked)["items"] for user in users)
        return np.array([np.mean([real[item["item_id"]] for item in own], 0) for own in found])

    for method in ("blend", "pemc"):
        plain = means(method, NamedPreferences())
        tries = [
            (f"{name}: weight 5", at, NamedPreferences(weights={name: 5}))
            for at, name in enumerate(names)
        ]
        tries.append(
            ("food 5, the rest 1", 0, NamedPreferences(dict.fromkeys(names, 1) | {"food": 5}))
        )
        for title, at, preferences in tries:
            gains = (means(method, preferences) - plain)[:, at]
            rows.append([method, title, comparison(estimate(gains, np.array(users)))])
    show("Wishes on OpenTable", ["Method", "Wish", "Gain in the real mean"], *rows)


def faithfulness(name, data, split, index):
    """A history with the named item taken out, against the same with another at random."""
    train, scale, random = split.train.targets, data.schema.scale, np.random.default_rng(0)
    wins, cards, types = [], 0, Counter()
    for user in sampled(train.users[np.diff(train.starts)[train.users] > 1]):
        rows = train.rows_of(user)
        history = {
            data.item_ids[item]: None if np.isnan(overall) else float(scale.from_unit(overall))
            for item, overall in zip(train.items[rows], train.overall[rows], strict=True)
        }

        def items(asked, without=None, history=history):
            kept = (
                SimpleNamespace(item_id=k, overall=v) for k, v in history.items() if k != without
            )
            return lists.for_history(index, list(kept), asked)["items"]

        for card in items(ListRequest()):
            cards += 1
            types.update(reason["type"] for reason in card["reasons"])
            for named in (reason["item_id"] for reason in card["reasons"] if "item_id" in reason):
                other = random.choice([item_id for item_id in history if item_id != named])
                scores = [
                    items(among([card["item_id"]]), gone)[0]["score"] for gone in (named, other)
                ]
                wins.append(scores[0] < scores[1])
    usual = ", ".join(f"{kind} {count / cards:.0%}" for kind, count in types.most_common())
    return [name, f"{len(wins):,}", f"{np.mean(wins):.1%}", usual]


def parties():
    """Pairs of items that a group rated differently. The model has seen no group's rating.

    The even-numbered groups set a constant of the party's score, so only the odd ones judge.
    """
    _, _, index = served("ITM", holding_out=False)
    members, rated = (
        pl.read_csv(DATA / f"itm-rec/{name}.csv", infer_schema=False)
        for name in ("group", "group_ratings")
    )
    found, rated = defaultdict(list), rated.filter(pl.col("GroupID").cast(int) % 2 == 1)
    for (group,), own in rated.group_by("GroupID", maintain_order=True):
        user_ids = members.filter(GroupID=group)["UserID"].to_list()
        ratings = dict(zip(own["Item"], own["Rating"].cast(float), strict=True))
        asked = among(list(ratings))
        for title, answer in {
            "A party, mean": lists.for_users(index, user_ids, "mean", asked),
            "A party, least misery": lists.for_users(index, user_ids, "least_misery", asked),
            "A stranger's list": lists.for_user(index, "stranger", asked),
            "A stranger's predicted ratings": lists.for_user(
                index, "stranger", asked._replace(method="mf")
            ),
        }.items():
            ordered = combinations((ratings[item["item_id"]] for item in answer["items"]), 2)
            found[title] += [(int(group), a > b) for a, b in ordered if a != b]
    # Each group has as many pairs in every list, so differences sum rightly within a group.
    groups, ours = np.transpose(found["A party, mean"])
    rows = [
        [title, f"{np.mean(right):.1%}", comparison(estimate(ours - right, groups))]
        for title, right in ((title, np.transpose(own)[1]) for title, own in found.items())
    ]
    show("ITM's groups", ["List", "Pairs in order", "The party's mean minus it"], *rows)


def main():
    sets = {name: served(name) for name in ("OpenTable", "Yahoo", "Hotels", "KualaLumpur")}
    header = [
        "exceeds over unmarked",
        "Unmarked over misses",
        "Cards missing on all",
        "With only a fallback reason",
    ]
    rated = (labels(name, *own) for name, own in sets.items() if name != "KualaLumpur")
    show("Labels, on held-out ratings", ["Set", *header, "Top-rated yet under"], *rated)
    data, _, index = sets["OpenTable"]
    wishes(data, index)
    faithful = (faithfulness(name, *own) for name, own in sets.items())
    show("Reasons", ["Set", "Named items", "Faithful", "Cards with each type"], *faithful)
    parties()


if __name__ == "__main__":
    main()
