"""What one user expects: as learned, and as they state it in a request."""

from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Floats
from palate_criteria.utility.formula import UtilityModel, UtilityTerms, utility_terms


class StatedPreferences(NamedTuple):
    """A request's level (or NaN) and weight for each criterion. The weights have a mean of 1."""

    levels: Floats
    weights: Floats


class UtilityParams(NamedTuple):
    """One user's expectations and penalties, under one utility method."""

    expectation: Floats
    cluster: int
    penalties: Floats
    manhattan: bool
    monotone: bool
    preferences: StatedPreferences | None = None

    @classmethod
    def of(cls, model: UtilityModel, expectation: Floats, cluster: int) -> Self:
        return cls(expectation, cluster, model.penalties[cluster], model.manhattan, model.monotone)

    def with_preferences(self, preferences: StatedPreferences) -> Self:
        """A copy in which stated levels replace the learned ones, criterion by criterion."""
        expectation = np.where(np.isnan(preferences.levels), self.expectation, preferences.levels)
        return self._replace(expectation=expectation, preferences=preferences)

    def terms(self, predicted: Floats) -> UtilityTerms:
        if self.preferences and (self.preferences.weights != 1).any():
            gaps, predicted = predicted[:, 1:] - self.expectation, predicted.copy()
            predicted[:, 1:] += gaps * (self.preferences.weights - 1)
        formula = self.penalties, self.manhattan, self.monotone
        return UtilityTerms(*utility_terms(self.expectation, predicted[:, 1:], *formula))

    def utility(self, predicted: Floats) -> Floats:
        """Each item's utility, or 0 where there are no criteria."""
        return self.terms(predicted).utility if len(self.expectation) else np.zeros(len(predicted))
