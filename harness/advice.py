"""Owners' figures for every item of a table of ratings, after a real import and training."""

import numpy as np
import polars as pl

from harness.data import train_criteria
from palate_criteria.dashboard.expectations import item_expectations
from palate_criteria.serving.replica import criteria_replica

CRITERIA = ["food", "service", "ambience", "value"]


def owners_answers(installation, ratings, *options):
    ratings.write_csv(installation.folder / "ratings.csv")
    installation.run("criteria", "import", "ratings.csv", *options)
    train_criteria(installation)
    index, database = criteria_replica(installation.home).snapshot(), installation.home.database
    return {key: item_expectations(index, database, key, True) for key in index.catalogue.ids}


def planted_ratings(items, weakness, seed=0):
    """Generated stars: 30 to 90 an item, each with one criterion lowered by `weakness` stars.

    Items differ in quality, raters in harshness, and meals in luck. A tenth of the criteria are
    blank. Returns the table, and each item's weak criterion.
    """
    random, width = np.random.default_rng(seed), len(CRITERIA)
    counts, harshness = random.integers(30, 90, items), random.normal(0, 0.4, 12 * items)
    what = np.repeat(np.arange(items), counts)
    who = np.concatenate([random.choice(len(harshness), count, False) for count in counts])
    weak = random.integers(width, size=items)
    quality = random.normal(3.9, 0.3, (items, 1)) + np.linspace(0.15, -0.15, width)
    quality[np.arange(items), weak] -= weakness
    meal = harshness[who] + random.normal(0, 0.4, len(who))
    met = quality[what] + meal[:, None] + random.normal(0, 0.6, (len(who), width))
    stars = np.column_stack([met.mean(1), met]).round().clip(1, 5)
    stars[:, 1:][random.random(met.shape) < 0.1] = np.nan
    table = pl.DataFrame(stars, ["overall", *CRITERIA]).fill_nan(None)
    named = {str(item): CRITERIA[at] for item, at in enumerate(weak)}
    return table.with_columns(user_id=who, item_id=what), named
