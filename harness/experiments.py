"""Simulated experiments, whose report is looked at each day and counts a sliding window."""

import numpy as np

from palate.experiments.evidence import Rate, risk_at
from palate.settings import Settings

CLICK_RATE = 0.05
WINDOW_DAYS = int(Settings.model_fields["view_days"].default)
_CARDS_A_PAGE = 10


def varied(rng, count, days, click_rate):
    """(clicks, views) by day and user, of users who arrive over time and differ widely."""
    keenness = np.minimum(rng.gamma(1, click_rate, count), 1)
    pages = rng.poisson(rng.lognormal(-3, 1, count), (days, count))
    arrival = rng.integers(days, size=count)
    day = np.arange(days)[:, None]
    views = _CARDS_A_PAGE * (pages * (day > arrival) + (day == arrival))
    return rng.binomial(views, keenness), views


def identical(rng, count, days, click_rate):
    """The same of users who are all alike, and see a page daily. Each window is wholly new luck."""
    views = np.full((days, count), _CARDS_A_PAGE)
    return rng.binomial(_CARDS_A_PAGE, click_rate, views.shape), views


def _in_window(daily, window):
    totals = daily.cumsum(0, dtype=float)
    totals[window:] -= totals[:-window].copy()
    return totals


def first_winner(rng, users, lift, crowd, days, window):
    """The day, and 1 for the lifted method or -1 for the other; None with no winner."""
    lifted, other = (
        [_in_window(daily, window) for daily in crowd(rng, rng.binomial(users, 0.5), days, rate)]
        for rate in (CLICK_RATE * (1 + lift), CLICK_RATE)
    )
    for day in range(days):
        first, second = (Rate.of(clicks[day], views[day]) for clicks, views in (lifted, other))
        lead = first.less(second)
        if lead.is_sure(risk_at((day + 1) / window)):
            return day + 1, np.sign(lead.value)
    return None


def winners(runs, users, lift, crowd=varied, days=30, window=WINDOW_DAYS):
    rng = np.random.default_rng(0)
    found = (first_winner(rng, users, lift, crowd, days, window) for _ in range(runs))
    return list(filter(None, found))
