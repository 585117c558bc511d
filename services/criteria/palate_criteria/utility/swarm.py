"""One plain particle swarm, which moves every user's expectations and the penalties at once.

It is a stand-in for the PEM paper's optimiser, which searched the same space by OMOPSO.
"""

from collections.abc import Callable

import numpy as np

from palate.arrays import Floats, Ints
from palate_criteria.config import RankerConfig
from palate_criteria.utility.expectations import RatedLists

PARTICLES, STEPS = 50, 100


def maximise(fitness: Callable[[Floats], float], size: int, seed: int) -> Floats:
    """The fittest position that a particle swarm finds in [0, 1]^size."""
    random = np.random.default_rng(seed)
    positions = random.random((PARTICLES, size), np.float32)
    velocities, bests = np.zeros_like(positions), positions.copy()
    records = np.full(PARTICLES, -np.inf)
    for _ in range(STEPS):
        scores = np.array([fitness(position) for position in positions])
        better = scores > records
        records[better], bests[better] = scores[better], positions[better]
        velocities *= RankerConfig.swarm_inertia
        for target in (bests, bests[records.argmax()]):
            pulls = random.random(bests.shape, np.float32) * (target - positions)
            velocities += RankerConfig.swarm_attraction * pulls
        positions = (positions + velocities).clip(0, 1)
    return np.asarray(bests[records.argmax()])


def single_swarm(
    lists: RatedLists, clusters: Ints, count: int, penalised: bool, seed: int
) -> tuple[Floats, Floats]:
    """Users' expectations and each cluster's P_over − P_under, by one swarm with no anchors."""
    shape = len(clusters), lists.criteria.shape[1]

    def decode(position: Floats) -> tuple[Floats, Floats]:
        over, under = 2 * position[: 2 * count].reshape(2, count).astype(np.float64) - 1
        return position[2 * count :].reshape(shape), (over - under) * penalised

    def fitness(position: Floats) -> float:
        expectations, differences = decode(position)
        return float(lists.ndcg(expectations, differences[clusters, None]).sum())

    return decode(maximise(fitness, 2 * count + shape[0] * shape[1], seed))
