"""Simulated experiments, whose users differ widely, return, and are looked at each day."""

import numpy as np

from palate.experiments.evidence import Rate

DAYS = 30
CLICK_RATE = 0.05
_CARDS_A_PAGE = 10


def first_winner(rng, users, lift):
    """The day, and 1 for the lifted method or -1 for the other; None with no winner."""
    rates = []
    for own_lift in (lift, 0):
        count = rng.binomial(users, 0.5)
        keenness = np.minimum(rng.gamma(1, CLICK_RATE * (1 + own_lift), count), 1)
        pages = rng.poisson(rng.lognormal(-3, 1, count), (DAYS, count))
        arrival = rng.integers(DAYS, size=count)
        day = np.arange(DAYS)[:, None]
        views = _CARDS_A_PAGE * (pages * (day > arrival) + (day == arrival))
        totals = zip(rng.binomial(views, keenness).cumsum(0), views.cumsum(0), strict=True)
        rates.append([Rate.of(1.0 * c[v > 0], 1.0 * v[v > 0]) for c, v in totals])
    leads = (first.less(second) for first, second in zip(*rates, strict=True))
    sure = ((day + 1, np.sign(lead.value)) for day, lead in enumerate(leads) if lead.is_sure)
    return next(sure, None)


def winners(runs, users, lift, seed=0):
    rng = np.random.default_rng(seed)
    return [found for _ in range(runs) if (found := first_winner(rng, users, lift))]
