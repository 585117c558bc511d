"""Small models with a planted pattern, whose right answers are known."""

import numpy as np

from harness.generated_visits import DAY
from palate_criteria.components.mf import BiasedMF, MFSettings
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Feedback, Kind
from palate_criteria.data.interaction_weights import USUAL_EVENT_WEIGHTS
from palate_criteria.data.places import Places
from palate_criteria.online.fold_in import fold_in
from palate_criteria.ranking.features.build import COLUMNS, FEATURE_NAMES
from palate_criteria.ranking.network import Network
from palate_criteria.training.trainer import ModelSettings, train_model

# Items come in circles of ten. A circle has its own guests, tag, price and town.
CIRCLES, SIZE, GUESTS = 24, 10, 12
ITEMS = CIRCLES * SIZE
# These are in no user's circle but the first guests of each.
FAMOUS, RISING, ADORED, LOATHED = range(ITEMS - 4, ITEMS)
LAST_DAY = 100


def rows_of(rows, user_count=1):
    """Feedback from (user, item, what, day), where `what` is a Kind or a rating from 0 to 1."""
    users, items, whats, days = zip(*rows, strict=True)
    kinds = [what if isinstance(what, Kind) else Kind.RATING for what in whats]
    values = [[np.nan if isinstance(what, Kind) else what] for what in whats]
    columns = np.array(users, np.int32), np.array(items, np.int32), np.array(values, np.float32)
    when = np.array(kinds, np.int8), DAY * np.array(days, float)
    return Feedback(*columns, user_count, ITEMS, 0.75, *when).in_order()


def town_rows():
    random, rows = np.random.default_rng(0), []
    for user in range((CIRCLES - 1) * GUESTS):
        circle, seat = divmod(user, GUESTS)
        for item in circle * SIZE + random.choice(SIZE, 5, replace=False):
            rows.append(
                (user, item, float(random.choice([0.5, 0.75, 1])), random.uniform(0, LAST_DAY))
            )
        special = [(FAMOUS, Kind.VISIT)] * 4 + [(ADORED, 1.0), (LOATHED, 0.0), (RISING, Kind.VISIT)]
        for item, what in special[seat : seat + 1]:
            rows.append((user, item, what, LAST_DAY if item == RISING else random.uniform(0, 90)))
    return rows


def town_model(rows=None):
    """Its network has no hidden layer: each feature counts in the direction of its sign."""
    feedback = rows_of(rows or town_rows(), CIRCLES * GUESTS)
    details = [
        {"tags": [f"kind {item // SIZE}"], "price": item // SIZE}
        | {"latitude": 1 + item // SIZE, "longitude": item % SIZE / 1_000}
        for item in range(ITEMS)
    ]
    network = Network.untrained()._replace(liking_weight=1.0)
    network.linear[: len(COLUMNS)] += [0.1 * column.sign for column in COLUMNS]
    pooling = BiasedMF.fit(feedback.ratings, MFSettings(epochs=1), 0).pooling
    settings = RankerConfig(), 0, MFSettings(), pooling, True, USUAL_EVENT_WEIGHTS, network
    return train_model(feedback, Places.of(details), ModelSettings(*settings))


def diner(model, history):
    """A newcomer, from {item: a Kind or a rating}. Their items are in the order of the days."""
    days = np.linspace(1, LAST_DAY, len(history))
    rows = [(0, item, what, day) for (item, what), day in zip(history.items(), days, strict=True)]
    return fold_in(model, rows_of(rows), "pemc")


def features_of(model, user):
    """Each feature's value for every item, by name."""
    table = model.features(user, np.arange(ITEMS, dtype=np.int32))
    return dict(zip(FEATURE_NAMES, table, strict=True))
