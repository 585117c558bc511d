"""Carrying utility models over to new ratings. Each cluster keeps its penalties."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from palate.arrays import Bools, Ints
from palate_criteria.components.mf import BiasedMF
from palate_criteria.config import RankerConfig
from palate_criteria.data.ratings import Ratings, means_by, sums_by
from palate_criteria.utility.clusters import nearest, user_embeddings_of
from palate_criteria.utility.expectations import cluster_priors, expectations_of
from palate_criteria.utility.formula import ANCHORED, UtilityMethod, UtilityModel

NEW_USER = -1


class KeptUtilities(NamedTuple):
    """Earlier utility models, the ratings they were fitted to, and each user's number in those."""

    models: dict[UtilityMethod, UtilityModel]
    ratings: Ratings
    users: Ints

    def carried_to(
        self, ratings: Ratings, mf: BiasedMF, config: RankerConfig
    ) -> dict[UtilityMethod, UtilityModel]:
        is_unchanged, embeddings = self._unchanged(ratings), user_embeddings_of(mf.user_factors)

        def carried(old: UtilityModel) -> UtilityModel:
            centres, count, members = old.centres, len(old.centres), old.clusters[self.users]
            if count > 1:  # the factors have new axes, so each centre is found from its members
                placed = members[is_unchanged], embeddings[is_unchanged]
                centres = means_by(*placed, count, np.array(0.0), 1e-6)
            clusters = np.where(is_unchanged, members, nearest(embeddings, centres))
            priors = np.tile(mf.mean[1:], (count, 1))
            if not old.monotone:
                priors = cluster_priors(ratings, clusters, count, config)
            new = replace(old, clusters=clusters, centres=centres, priors=priors)
            expectations = expectations_of(new, mf, mf.user_bias, ratings, clusters, config)
            if old.anchor_l2 < ANCHORED:  # a swarm needs out-of-fold predictions: five more fits
                expectations[is_unchanged] = old.expectations[self.users[is_unchanged]]
            return replace(new, expectations=expectations)

        return {method: carried(model) for method, model in self.models.items()}

    def _unchanged(self, ratings: Ratings) -> Bools:
        """A mask of the users who have ratings, with the same sum on every head as before."""
        now, then = (
            sums_by(own.users, np.fmax(1 + own.values, 0), own.user_count)
            for own in (ratings, self.ratings)
        )
        is_same = np.isclose(now, then[self.users]).all(1)
        return np.asarray((self.users != NEW_USER) & now.any(1) & is_same)
