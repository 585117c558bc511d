"""The one trainer: feedback and settings in, a model out."""

from dataclasses import dataclass, field, replace

from palate.arrays import Floats
from palate_criteria.components.crowds import Crowds
from palate_criteria.components.ignored_views import IgnoredViews
from palate_criteria.components.item_knn import ItemKNN
from palate_criteria.components.item_stats import ItemStats
from palate_criteria.components.mf import BiasedMF, MFSettings
from palate_criteria.config import RankerConfig
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.interaction_weights import InteractionWeights
from palate_criteria.data.places import Places
from palate_criteria.ranking.model import USUAL_RETURN_WEIGHTS, Recommender
from palate_criteria.ranking.network import Network
from palate_criteria.training.kept_utilities import KeptUtilities
from palate_criteria.training.low_rank import fit_low_rank
from palate_criteria.utility.formula import UTILITY_METHODS, UtilityModel


@dataclass(frozen=True)
class ModelSettings:
    """The settings that tuning chooses and later trainings keep. Users and items are refitted."""

    config: RankerConfig
    seed: int
    mf: MFSettings
    pooling: Floats
    by_time: bool
    event_weights: Floats
    network: Network
    utilities: KeptUtilities | None = None
    variety: float = 0.0
    return_weights: Floats = field(default_factory=USUAL_RETURN_WEIGHTS.copy)


def train_model(feedback: Feedback, places: Places, settings: ModelSettings) -> Recommender:
    config, ratings = settings.config, feedback.ratings
    mf = replace(BiasedMF.fit(ratings, settings.mf, settings.seed), pooling=settings.pooling)
    weights = InteractionWeights.of(feedback, settings.event_weights, settings.by_time, config)
    history = weights.informative(feedback)
    # Squared, so that an item is hardly a neighbour for those who regretted it.
    squared_weights = weights.item_weights(history) ** 2
    knn = ItemKNN.fit(history, squared_weights, weights.reach(history))
    if settings.utilities and ratings.criteria.size:
        utilities = settings.utilities.carried_to(ratings, mf, config)
    else:
        shape = ratings.user_count, ratings.criteria.shape[1], settings.mf.factors
        utilities = dict.fromkeys(UTILITY_METHODS, UtilityModel.neutral(*shape))
    return Recommender(
        config=config,
        history=history,
        interaction_weights=weights,
        places=places,
        mf=mf,
        rating_sums=mf.rating_sums(ratings),
        item_knn=knn,
        low_rank=fit_low_rank(history, squared_weights, knn, settings.seed),
        stats=ItemStats.fit(history, weights),
        crowds=Crowds.fit(feedback, places, config),
        ignored=IgnoredViews.of(feedback, config),
        network=settings.network,
        variety=settings.variety,
        return_weights=settings.return_weights,
        utilities=utilities,
    )
