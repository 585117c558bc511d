"""Learning expectations and penalties that rank each user's rated items well.

With the penalties fixed, users are independent. So a small swarm for each user alternates with
a search over each cluster's P_over − P_under, the only part of the pair that moves a ranking:
swarms under each sign, then a search for the size, then swarms again.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel
from palate.ndcg import DISCOUNTS, TOP, dcg, inverse_ideals
from palate_criteria.components.mf import BiasedMF
from palate_criteria.config import RankerConfig
from palate_criteria.data.ratings import Ratings, column_means, means_by
from palate_criteria.utility.formula import ANCHORED, UtilityModel, compare, pem_utility

# Smallest first, so that a tie goes to the smaller penalty.
_SIZES = np.array([0, 0.03, 0.1, 0.3, 1])
_SHIFTS = np.array([0, 0.05, 0.1])
# (steps, particles)
_TRIAL_SWARM = 8, 10
_TRIAL_SIZE, _TRIAL_ANCHOR_L2, _JUDGES = 0.3, 1.0, 1_000


@dataclass(frozen=True)
class RatedLists:
    """Each user's rated items: out-of-fold predicted criteria, and the overall rating as gain.

    `weights` is 1 / each user's best DCG, and 0 for a user who does not count.
    """

    starts: Ints
    criteria: Floats
    gains: Floats
    weights: Floats
    manhattan: bool
    config: RankerConfig

    @classmethod
    def of(cls, ratings: Ratings, predicted: Floats, manhattan: bool, config: RankerConfig) -> Self:
        criteria = np.ascontiguousarray(predicted[:, 1:])
        gains = ratings.overall.copy()
        weights = inverse_ideals(ratings.starts, gains, DISCOUNTS)
        return cls(ratings.starts, criteria, gains, weights, manhattan, config)

    def sampled(self, clusters: Ints, size: int) -> Self:
        """A copy in which only about `size` users of each cluster count."""
        strides = 1 + np.bincount(clusters)[clusters] // size
        return replace(self, weights=self.weights * (np.arange(len(clusters)) % strides == 0))

    @cached_property
    def users(self) -> Ints:
        return np.repeat(np.arange(len(self.weights)), np.diff(self.starts))

    def ndcg(self, expectations: Floats, differences: Floats) -> Floats:
        """NDCG for each of `differences`, which is (users, tries). Unrankable users score 0."""
        return _ndcg(*self._arrays, expectations, differences)

    def refine(
        self,
        anchors: Floats,
        differences: Floats,
        anchor_l2: float,
        swarm: tuple[int, int] | None = None,
    ) -> Floats:
        """Each user's expectation that maximises NDCG − anchor_l2 · mean((it − anchor)²)."""
        if anchor_l2 >= ANCHORED:
            return anchors
        swarm = swarm or (self.config.swarm_steps, self.config.swarm_particles)
        draws = np.random.default_rng(0).random((*swarm, anchors.shape[1], 2)).astype(np.float32)
        return _swarms(*self._arrays, anchors, differences, anchor_l2, draws, self.config.packed[0])

    @property
    def _arrays(self) -> tuple[Ints, Floats, Floats, Floats, bool]:
        return self.starts, self.criteria, self.gains, self.weights, self.manhattan


def cluster_priors(ratings: Ratings, clusters: Ints, count: int, config: RankerConfig) -> Floats:
    """The criterion ratings that each cluster gives to what it likes: (count, criteria)."""
    liked = ratings.take(ratings.liked)
    everyone = column_means(liked.criteria if len(liked) else ratings.criteria)
    return means_by(clusters[liked.users], liked.criteria, count, everyone, config.anchor_prior)


def anchors_of(ratings: Ratings, priors: Floats, config: RankerConfig) -> Floats:
    """The criterion ratings that each user gives to what they like, shrunk toward `priors`."""
    liked = ratings.take(ratings.liked)
    return means_by(liked.users, liked.criteria, ratings.user_count, priors, config.anchor_prior)


def usual_levels(mf: BiasedMF, user_bias: Floats, ratings: Ratings, config: RankerConfig) -> Floats:
    """What each user is predicted to give the places that they go to: (users, criteria).

    These are PEMC's expectations. They shrink as predictions do, so the two can be compared.
    """
    is_trained = ratings.items < len(mf.item_factors)
    users, item_bias = ratings.users[is_trained], mf.item_bias[ratings.items[is_trained]]
    usual_item = means_by(users, item_bias, len(user_bias), np.array(0.0), config.usual_level_prior)
    terms = np.hstack([user_bias, usual_item, np.zeros_like(user_bias)])
    return np.ascontiguousarray(mf.combine(terms)[:, 1:], np.float32)


def expectations_of(
    model: UtilityModel,
    mf: BiasedMF,
    user_bias: Floats,
    ratings: Ratings,
    clusters: Ints,
    config: RankerConfig,
) -> Floats:
    """These users' expectations under a trained model, before any swarm refines them."""
    if model.monotone:
        return usual_levels(mf, user_bias, ratings, config)
    return shifted(anchors_of(ratings, model.priors[clusters], config), model.shifts[clusters])


def shifted(anchors: Floats, shifts: Floats) -> Floats:
    """Each user's anchor moved by their shift on every criterion."""
    return np.asarray((anchors + shifts[:, None]).clip(0, 1), np.float32)


def alternate(
    lists: RatedLists,
    anchors: Floats,
    clusters: Ints,
    count: int,
    anchor_l2: float,
    penalised: bool,
) -> tuple[Floats, Floats, Floats]:
    """The expectations, and each of `count` clusters' P_over − P_under and anchor shift.

    Who rewards `over` likes items above their expectation, so their anchor lies too high, and
    the reverse. The search therefore also tries moving anchors against the penalty.
    """
    if not penalised:
        return (
            lists.refine(anchors, np.zeros(len(anchors)), anchor_l2),
            np.zeros(count),
            np.zeros(count),
        )
    judges = lists.sampled(clusters, _JUDGES)
    signs = _signs(judges, anchors, clusters, count)

    def totals(expectations: Floats) -> Floats:
        """The NDCG summed over each cluster's users, for each penalty size: (sizes, clusters)."""
        scores = lists.ndcg(expectations, np.outer(signs[clusters], _SIZES))
        return np.array([np.bincount(clusters, column, count) for column in scores.T])

    found = np.vstack([totals(shifted(anchors, -shift * signs[clusters])) for shift in _SHIFTS])
    shift, size = np.divmod(found.argmax(0), len(_SIZES))
    shifts, differences = -signs * _SHIFTS[shift], signs * _SIZES[size]
    anchors = shifted(anchors, shifts[clusters])
    expectations = lists.refine(anchors, differences[clusters], anchor_l2)
    return expectations, differences, shifts


def _signs(lists: RatedLists, anchors: Floats, clusters: Ints, count: int) -> Floats:
    """Whether each cluster prefers `over` (+1) or `under` (−1).

    With expectations held still, a low one can pass for a taste for `under`. So each sign is
    judged by how well users' lists can be ranked once their expectations have adapted to it.
    """
    merits = []
    for sign in (1, -1):
        start = shifted(anchors, np.array([-sign * _SHIFTS[-1]]))
        differences = np.full(len(anchors), sign * _TRIAL_SIZE)
        adapted = lists.refine(start, differences, _TRIAL_ANCHOR_L2, _TRIAL_SWARM)
        fitness = lists.ndcg(adapted, differences[:, None])[:, 0]
        fitness -= _TRIAL_ANCHOR_L2 * ((adapted - start) ** 2).mean(1)
        merits.append(np.bincount(clusters, fitness, count))
    return np.where(merits[0] >= merits[1], 1.0, -1.0)


@finite_kernel
def _ndcg(
    starts: Ints,
    criteria: Floats,
    gains: Floats,
    weights: Floats,
    manhattan: bool,
    expectations: Floats,
    differences: Floats,
) -> Floats:
    results = np.zeros(differences.shape)
    longest = np.diff(starts).max()
    similarity, side, scores = np.empty(longest), np.empty(longest), np.empty(longest)
    order = np.empty(TOP, np.int64)
    for user in np.flatnonzero(weights):
        first, expectation = starts[user], expectations[user]
        own = gains[first : starts[user + 1]]
        for row in range(len(own)):
            similarity[row], side[row] = compare(expectation, criteria, first + row, manhattan)
        for attempt in range(differences.shape[1]):
            for row in range(len(own)):
                scores[row] = pem_utility(similarity[row], side[row], differences[user, attempt])
            results[user, attempt] = dcg(scores, own, DISCOUNTS, order) * weights[user]
    return results


@finite_kernel
def _swarms(
    starts: Ints,
    criteria: Floats,
    gains: Floats,
    weights: Floats,
    manhattan: bool,
    anchors: Floats,
    differences: Floats,
    anchor_l2: float,
    draws: Floats,
    config: RankerConfig,
) -> Floats:
    """Each user's best expectation, by a swarm. All share its draws, so only ratings count."""
    spread, inertia, attraction = config.swarm_spread, config.swarm_inertia, config.swarm_attraction
    steps, particles, width, _ = draws.shape
    expectations = anchors.copy()
    scores, order = np.empty(np.diff(starts).max()), np.empty(TOP, np.int64)
    positions = np.empty((particles, width), np.float32)
    velocities, bests = np.empty_like(positions), np.empty_like(positions)
    records = np.empty(particles)
    for user in np.flatnonzero(weights):
        first, leader = starts[user], 0
        own = gains[first : starts[user + 1]]
        records[:] = -1e30
        for turn in range(steps * particles):
            step, particle = divmod(turn, particles)
            position, strayed = positions[particle], 0.0
            for c in range(width):
                own_draw, shared_draw = draws[step, particle, c, 0], draws[step, particle, c, 1]
                if step == 0:
                    position[c] = anchors[user, c]
                    velocity = 2 * spread * (own_draw - shared_draw) if particle else 0.0
                else:
                    velocity = inertia * velocities[particle, c] + attraction * (
                        own_draw * (bests[particle, c] - position[c])
                        + shared_draw * (bests[leader, c] - position[c])
                    )
                velocities[particle, c] = velocity
                position[c] = min(max(position[c] + velocity, 0.0), 1.0)
                strayed += (position[c] - anchors[user, c]) ** 2
            cost = anchor_l2 * strayed / width
            if step and 1 - cost <= records[particle]:
                continue  # even a perfect ranking would not repay the move
            for row in range(len(own)):
                similarity, side = compare(position, criteria, first + row, manhattan)
                scores[row] = pem_utility(similarity, side, differences[user])
            fitness = dcg(scores, own, DISCOUNTS, order) * weights[user] - cost
            if fitness > records[particle]:
                records[particle] = fitness
                for c in range(width):
                    bests[particle, c] = position[c]
                if fitness > records[leader]:
                    leader = particle
            if records[leader] > 1 - 1e-9:
                break
        expectations[user] = bests[leader]
    return expectations
