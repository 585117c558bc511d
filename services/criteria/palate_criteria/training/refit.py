"""A model of new data that keeps an earlier one's settings.

Every user and item is learned afresh. What is kept belongs to none of them: BiasedMF's settings
and pooling, the worth of each kind of event, the blend, and each cluster's penalties.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools, Ints
from palate.registry.artifacts import Validation
from palate_criteria.components.mf import BiasedMF, MFSettings
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.interaction_weights import InteractionWeights
from palate_criteria.data.places import Places
from palate_criteria.data.ratings import Ratings, means_by, sums_by
from palate_criteria.data.splits import Split
from palate_criteria.ranking.model import Recommender
from palate_criteria.training.assembly import assemble, neutral_utilities
from palate_criteria.training.blending import validate
from palate_criteria.utility.clusters import nearest, user_embeddings_of
from palate_criteria.utility.expectations import anchors_of, cluster_priors, shifted, usual_levels
from palate_criteria.utility.formula import ANCHORED, UtilityMethod, UtilityModel

NEW_USER = -1


class Earlier(NamedTuple):
    """`users` has each of today's users' number in `model`, or NEW_USER."""

    model: Recommender
    users: Ints
    mf_settings: MFSettings


def refit(
    feedback: Feedback,
    splits: list[Split],
    places: Places,
    known: Earlier,
    seed: int,
    threads: int,
) -> tuple[Recommender, Validation | None]:
    earlier, earlier_users, settings = known

    def model_of(rows: Feedback) -> Recommender:
        mf = replace(BiasedMF.fit(rows.ratings, settings, seed), pooling=earlier.mf.pooling)
        interaction_weights = InteractionWeights.of(
            rows, earlier.interaction_weights.event_weights, splits[0].by_time
        )
        model = assemble(rows, interaction_weights, places, mf, neutral, seed)
        return replace(model, blend=earlier.blend)

    ratings = feedback.ratings
    neutral = neutral_utilities(ratings, settings.factors)
    with ThreadPoolExecutor(threads) as pool:
        whole = pool.submit(model_of, feedback)
        models = list(pool.map(model_of, (split.train for split in splits)))
        validation = validate(earlier.blend, splits, models, seed)
        model = whole.result()
    if not ratings.criteria.size:
        return model, validation
    is_unchanged = _unchanged(ratings, earlier.history.ratings, earlier_users)
    utilities: dict[UtilityMethod, UtilityModel] = {
        method: _utility(own, ratings, model.mf, earlier_users, is_unchanged)
        for method, own in earlier.utilities.items()
    }
    return replace(model, utilities=utilities), validation


def _utility(
    earlier: UtilityModel, ratings: Ratings, mf: BiasedMF, users: Ints, is_unchanged: Bools
) -> UtilityModel:
    """The factors have new axes, so each cluster's centre is found again from its members."""
    embeddings, count = user_embeddings_of(mf.user_factors), len(earlier.centres)
    centres = earlier.centres
    if count > 1:
        members = earlier.clusters[users[is_unchanged]]
        centres = means_by(members, embeddings[is_unchanged], count, np.array(0.0), 1e-6)
    clusters = np.where(is_unchanged, earlier.clusters[users], nearest(embeddings, centres))
    if earlier.monotone:
        priors = np.tile(mf.mean[1:], (count, 1))
        expectations = usual_levels(mf, mf.user_bias, ratings)
    else:
        priors = cluster_priors(ratings, clusters, count)
        expectations = shifted(anchors_of(ratings, priors[clusters]), earlier.shifts[clusters])
    if earlier.anchor_l2 < ANCHORED:  # the swarm needs out-of-fold predictions: five more fits
        expectations[is_unchanged] = earlier.expectations[users[is_unchanged]]
    return replace(
        earlier, expectations=expectations, clusters=clusters, centres=centres, priors=priors
    )


def _unchanged(ratings: Ratings, earlier: Ratings, users: Ints) -> Bools:
    """The users who have ratings, and the same sum of them on every head as before."""
    now, then = (
        sums_by(r.users, np.fmax(1 + r.values, 0), r.user_count) for r in (ratings, earlier)
    )
    return np.asarray((users != NEW_USER) & now.any(1) & np.isclose(now, then[users]).all(1))
