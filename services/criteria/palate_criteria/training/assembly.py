"""The parts of a model that have no setting to tune: neighbours, low rank and totals."""

from palate_criteria.components.item_knn import ItemKNN
from palate_criteria.components.item_stats import ItemTotals
from palate_criteria.components.mf import BiasedMF
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.interaction_weights import Weighing
from palate_criteria.data.places import Places
from palate_criteria.data.ratings import Ratings
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.network import Blend
from palate_criteria.training.low_rank import fit_low_rank
from palate_criteria.utility.formula import UTILITY_METHODS, UtilityMethod, UtilityModel


def assemble(
    feedback: Feedback,
    weighing: Weighing,
    places: Places,
    mf: BiasedMF,
    utilities: dict[UtilityMethod, UtilityModel],
    seed: int,
) -> Recommender:
    """With a blend that is still untrained."""
    history = weighing.telling(feedback)
    # Squared, so that an item is hardly a neighbour for those who regretted it.
    glad_of = weighing.item_weights(history) ** 2
    knn = ItemKNN.fit(history, glad_of, weighing.reach(history))
    low_rank = fit_low_rank(history, glad_of, seed)
    totals = ItemTotals.fit(history, weighing)
    return Recommender(
        history, weighing, places, mf, knn, low_rank, totals, Blend.untrained(), utilities
    )


def neutral_utilities(ratings: Ratings, factors: int) -> dict[UtilityMethod, UtilityModel]:
    neutral = UtilityModel.neutral(ratings.user_count, ratings.criteria.shape[1], factors)
    return dict.fromkeys(UTILITY_METHODS, neutral)
