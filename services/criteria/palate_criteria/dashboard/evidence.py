"""What an item is judged on: its current ratings, its raters' expectations, and its peers."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from palate.arrays import Floats, Ints, even_sample
from palate.limits import SMALLEST_GROUP
from palate.peers import PeerIndex
from palate_criteria.components.item_stats import Stat
from palate_criteria.data.ratings import Ratings
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.ranking.model import Recommender
from palate_criteria.storage.ratings import read_ratings
from palate_criteria.storage.withholding import Dated, shown_ratings
from palate_criteria.utility.expectations import usual_levels

# An item is judged on this many of its latest ratings, where dates tell which those are.
_CURRENT_RATINGS = 300
_MOST_PEERS = 2_000
_UNTRAINED = -1


class Evidence(NamedTuple):
    """An item's current ratings on 0–1, a row each. `values` and `of_peers` start with overall.

    `user_ids` are those who have an overall rating among them.
    """

    total: int
    user_ids: list[str]
    values: Floats
    dates: Floats
    expected: Floats
    of_peers: Floats
    peers_are: str

    def expectation(self, criterion: int) -> float:
        """The mean expectation of the criterion among the users who rated it."""
        has_rated = ~np.isnan(self.values[:, 1 + criterion])
        return float(self.expected[has_rated, criterion].mean())


def gather(index: CriteriaIndex, connection: Connection, item_id: str, owner: bool) -> Evidence:
    """An item's evidence. Only its ratings are live, or a withheld one would move the rest."""
    if owner:
        stored = shown_ratings(connection, item_id)
    else:
        rows = sorted(read_ratings(connection, "item", [item_id]))
        stored = {row.user_id: Dated(row.scores, row.date) for row in rows}
    values = index.schema.decode(rating.scores for rating in stored.values())
    dates = np.array([rating.date for rating in stored.values()], float)
    # For an owner each column counts apart, so a row may lack its overall rating.
    shown, total = np.flatnonzero(~np.isnan(values).all(1)), int((~np.isnan(values[:, 0])).sum())
    current = shown[_latest(dates[shown])]
    user_ids = np.array(list(stored), object)[current].tolist()
    users = np.array([index.published_users.get(name) for name in user_ids], float)
    users = np.nan_to_num(users, nan=_UNTRAINED).astype(int)

    mf = index.published.mf
    biases = np.where(users[:, None] == _UNTRAINED, np.float32(0), mf.user_bias[users])
    peers, peers_are = _peers(index, item_id)
    of_peers = _mean_ratings(index.published, peers)
    expected = usual_levels(
        mf, biases, _rated_elsewhere(index, users, item_id), index.published.config
    )
    diners = list(compress(user_ids, ~np.isnan(values[current, 0])))
    return Evidence(total, diners, values[current], dates[current], expected, of_peers, peers_are)


def _latest(dates: Floats) -> Ints:
    """Indices of the latest ratings, with all that tie. The undated count as the oldest."""
    known = np.nan_to_num(dates, nan=-np.inf)
    if len(known) <= _CURRENT_RATINGS:
        return np.arange(len(known))
    return np.flatnonzero(known >= np.sort(known)[-_CURRENT_RATINGS])


def _rated_elsewhere(index: CriteriaIndex, users: Ints, item_id: str) -> Ratings:
    """The trained ratings that `users` gave to other items, with the users numbered anew."""
    history = index.published.history
    firsts = history.starts[users]
    counts = np.where(users == _UNTRAINED, 0, history.starts[users + 1] - firsts)
    raters = np.repeat(np.arange(len(users)), counts)
    rows = np.arange(len(raters)) + np.repeat(firsts + counts - counts.cumsum(), counts)
    items, values = history.items[rows], history.values[rows]
    kept = ~np.isnan(values[:, 0]) & (items != index.catalogue.trained_numbers.get(item_id))
    return Ratings(raters[kept], items[kept], values[kept], len(users), history.item_count, 0)


def _mean_ratings(model: Recommender, items: Ints) -> Floats:
    """The items' mean ratings as trained: (items, 1 + criteria), and NaN with under five."""
    counts, sums = np.split(model.rating_sums[items], 2, axis=1)
    means = model.mf.mean + model.mf.deviation * sums / counts.clip(1)
    return np.where(counts >= SMALLEST_GROUP, means, np.nan)


def _peers(index: CriteriaIndex, item_id: str) -> tuple[Ints, str]:
    catalogue = index.catalogue

    def index_peers() -> tuple[PeerIndex, Ints]:
        is_judged = index.published.stats.table[:, Stat.RATINGS] >= SMALLEST_GROUP
        numbers = np.flatnonzero(catalogue.visible[: catalogue.trained_count] & is_judged)
        ids = (catalogue.ids[number] for number in numbers.tolist())
        peers = PeerIndex.of({other: catalogue.items[other] for other in ids})
        return peers, catalogue.numbers(peers.item_ids)

    peers, numbers = index.cache(("peers", index.items_revision), index_peers)
    places, description = peers.peers_of(item_id, catalogue.items[item_id])
    return numbers[places[even_sample(len(places), _MOST_PEERS)]], description
