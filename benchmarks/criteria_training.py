"""BiasedMF against Surprise, and our optimiser against the paper's swarm in NumPy. One core."""

from dataclasses import replace

import numpy as np
import surprise
from threadpoolctl import threadpool_limits

from benchmarks.criteria_accuracy import surprise_trainset
from benchmarks.measuring import QUICK, best_seconds, show, timed
from palate.ndcg import DISCOUNTS, TOP
from palate_cli.demo.generated_ratings import generate_ratings
from palate_criteria.components.mf import BiasedMF, MFSettings
from palate_criteria.config import RankerConfig
from palate_criteria.data.tuning import Folds
from palate_criteria.training.mf import tune_mf
from palate_criteria.training.utilities import UtilitySettings, UtilityTrainer, user_ndcg
from palate_criteria.utility.swarm import PARTICLES, STEPS, maximise

EPOCHS = 20
DIVISOR = 10 if QUICK else 1


def biased_mf():
    ratings = generate_ratings(
        *(count // DIVISOR for count in (134_816, 13_888, 1_000_000))
    ).ratings
    trainsets = [surprise_trainset(ratings, head) for head in range(5)]
    theirs, ours = best_seconds(
        lambda: [surprise.SVD(32, EPOCHS).fit(trainset) for trainset in trainsets],
        lambda: BiasedMF.fit(ratings, MFSettings(factors=32, epochs=EPOCHS), 0),
        rounds=2,
    )
    show(
        f"BiasedMF: {len(ratings):,} ratings, 5 heads, 32 factors, {EPOCHS} epochs",
        ["Surprise, s", "Palate, s", "Ratio"],
        [f"{theirs:.1f}", f"{ours:.2f}", f"{theirs / ours:.1f}"],
    )


def numpy_swarm(lists):
    """PEM by one swarm, with its fitness vectorised over all ratings."""
    users, width = lists.users, lists.criteria.shape[1]
    ranks = np.arange(len(users)) - lists.starts[users]
    worth = np.append(DISCOUNTS, 0)[np.minimum(ranks, TOP)] * lists.weights[users]

    def fitness(position):
        gaps = lists.criteria - position[2:].reshape(-1, width).take(users, 0)
        over, under = 2 * position[:2] - 1
        utility = 1 - np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / width)
        utility += np.where(gaps @ np.ones(width, np.float32) > 0, over, under)
        return lists.gains[np.argsort(4.0 * users - utility)] @ worth  # one sort serves all users

    position = maximise(fitness, 2 + len(lists.weights) * width, 0)
    return position[2:].reshape(-1, width), 2 * position[:2] - 1


def expectations():
    ratings = generate_ratings(*(count // DIVISOR for count in (13_482, 1_389, 135_000))).ratings
    folds = Folds(ratings, 0)
    mf, held = tune_mf(folds), folds.validating()[0]
    whole = UtilityTrainer(ratings, mf.predicted, mf.model, False, 0, RankerConfig())
    trainer, validation = (whole.without(rows, mf.fold_models[0]) for rows in (held, ~held))
    settings = UtilitySettings(anchor_l2=3.0)  # a finite anchor_l2, so that every user's swarm runs
    model = trainer.fit(settings, penalised=True)
    (ours,) = best_seconds(lambda: replace(trainer).fit(settings, penalised=True))
    (free, pair), theirs = timed(lambda: numpy_swarm(trainer.lists))
    swarmed = replace(model, expectations=free, penalties=pair[None])
    show(
        f"PEM's expectations and penalties: {len(trainer.ratings):,} ratings",
        ["Optimiser", "Seconds", "Ratio", "Validation NDCG"],
        *(
            [name, f"{s:.2f}", f"{theirs / s:.0f}", f"{user_ndcg(m, validation.lists).mean():.4f}"]
            for name, s, m in (
                (f"One swarm, {PARTICLES} × {STEPS}", theirs, swarmed),
                ("Alternating", ours, model),
            )
        ),
    )


if __name__ == "__main__":
    threadpool_limits(1)
    biased_mf()
    expectations()
