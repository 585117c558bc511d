"""The parts of a model that have no setting to tune: neighbours, low rank and totals."""

from palate_criteria.components.item_knn import ItemKNN
from palate_criteria.components.item_stats import ItemStats
from palate_criteria.components.mf import BiasedMF
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.interaction_weights import InteractionWeights
from palate_criteria.data.places import Places
from palate_criteria.data.ratings import Ratings
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import Blend
from palate_criteria.training.low_rank import fit_low_rank
from palate_criteria.utility.formula import UTILITY_METHODS, UtilityMethod, UtilityModel


def assemble(
    feedback: Feedback,
    interaction_weights: InteractionWeights,
    places: Places,
    mf: BiasedMF,
    utilities: dict[UtilityMethod, UtilityModel],
    seed: int,
) -> Recommender:
    """With a blend that is still untrained."""
    history = interaction_weights.informative(feedback)
    # Squared, so that an item is hardly a neighbour for those who regretted it.
    squared_weights = interaction_weights.item_weights(history) ** 2
    knn = ItemKNN.fit(history, squared_weights, interaction_weights.reach(history))
    low_rank = fit_low_rank(history, squared_weights, seed)
    stats = ItemStats.fit(history, interaction_weights)
    return Recommender(
        history, interaction_weights, places, mf, knn, low_rank, stats, Blend.untrained(), utilities
    )


def neutral_utilities(ratings: Ratings, factors: int) -> dict[UtilityMethod, UtilityModel]:
    neutral = UtilityModel.neutral(ratings.user_count, ratings.criteria.shape[1], factors)
    return dict.fromkeys(UTILITY_METHODS, neutral)
