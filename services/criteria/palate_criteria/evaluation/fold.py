"""What a method is given and what it returns. A method never sees a held-out row."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from palate.arrays import Floats, Ints
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.places import Places
from palate_criteria.data.ratings import Ratings
from palate_criteria.data.tuning import Folds, Scorer, Setting, best_setting
from palate_criteria.ranking.query import Need
from palate_criteria.training.fit import Fitted, TrainOptions, fit
from palate_criteria.training.mf import TunedMF, tune_mf


@dataclass(frozen=True)
class Fold:
    feedback: Feedback
    places: Places
    options: TrainOptions
    by_time: bool

    @property
    def train(self) -> Ratings:
        return self.feedback.ratings

    @cached_property
    def fitted(self) -> Fitted:
        return fit(self.feedback, self.places, self.options)

    @cached_property
    def stars_alone(self) -> Self:
        feedback = replace(self.feedback, values=self.feedback.values[:, :1].copy())
        return replace(self, feedback=feedback)

    @cached_property
    def overall_mf(self) -> TunedMF:
        """BiasedMF that has seen no criterion."""
        return tune_mf(Folds(self.stars_alone.train, self.options.seed))

    def has(self, need: Need | None) -> bool:
        sizes = {"ratings": len(self.train), "criteria": self.train.criteria.size}
        return bool((sizes | {"dates": self.by_time})[need]) if need else True

    def predicted(self, user: int, items: Ints) -> Floats:
        model = self.fitted.model
        return model.predict(model.user_state(user), items)

    def tuned(
        self, settings: Iterable[Setting], build: Callable[[Feedback, Setting], Scorer]
    ) -> Scorer:
        """The scorer whose setting has the best catalogue NDCG on the inner splits."""
        return build(self.feedback, best_setting(self.feedback, self.options.seed, settings, build))


ScorerBuilder = Callable[[Fold], Scorer]


class Evaluated(NamedTuple):
    """A method to evaluate. It is left out if the data lacks what it `needs`."""

    build: ScorerBuilder
    about: str
    needs: Need | None = None
