"""Whether an item sits in a tight cluster of a large catalogue, going by the fine SVD."""

from palate.arrays import Floats, Ints
from palate.kernels import finite_kernel, quick_log
from palate_criteria.ranking.features.columns import Column, FeatureGroup, FeatureInputs

# Stored weights depend on it, so a new unit needs a new name for the feature.
_LENGTH_UNIT = 0.001


@finite_kernel
def _fill_cohesion(
    out: Floats, items: Ints, signals: Floats, candidates: Ints, inputs: FeatureInputs
) -> None:
    cohesions, lengths, user_cohesion = out
    trained = len(inputs.lengths)
    for at, item in enumerate(candidates):
        if item < trained:
            cohesions[at] = inputs.cohesions[item]
            lengths[at] = quick_log(1 + inputs.lengths[item] / inputs.scales[item] / _LENGTH_UNIT)
    total, count = 0.0, 0
    for item in items:
        if item < trained:
            total, count = total + inputs.cohesions[item], count + 1
    user_cohesion[:] = total / max(count, 1)


COHESION = FeatureGroup(
    (
        Column("cohesion"),  # the candidate's mean cosine with its neighbours
        Column("fine_length"),  # log of its vector's length, over √ its popularity
        Column("user_cohesion"),  # the mean cohesion of the user's items
    ),
    _fill_cohesion,
)
