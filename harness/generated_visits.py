"""Generated visits, in which fashion matters more than taste."""

import numpy as np

from palate_criteria.data.feedback import Feedback, Kind

DAY = 24 * 3600
_DAYS, _TASTES = 360, 6


def restless_city(users, items, count, fashion_days, seed=0):
    """Each place opens on some day, draws a crowd, and fades to a trickle."""
    random = np.random.default_rng(seed)
    opened, fame = random.uniform(-_DAYS, _DAYS, items), random.lognormal(0, 1.2, items)
    activity = random.lognormal(0, 1, users)
    who = random.choice(users, count, p=activity / activity.sum()).astype(np.int32)
    days, what = random.uniform(0, _DAYS, count), np.empty(count, np.int32)
    for day in range(_DAYS):
        age = day - opened
        draw = fame * (age >= 0) * (0.01 + np.exp(-age.clip(0) / fashion_days))
        for taste in range(_TASTES):
            rows = (days.astype(int) == day) & (who % _TASTES == taste)
            own = draw * np.where(np.arange(items) % _TASTES == taste, 2, 1)
            what[rows] = random.choice(items, rows.sum(), p=own / own.sum())
    values, kinds = np.full((count, 1), np.nan, np.float32), np.full(count, Kind.VISIT, np.int8)
    return Feedback(who, what, values, users, items, 0.75, kinds, days * DAY).in_order()
