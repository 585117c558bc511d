"""The named features by which the blend judges a candidate."""

from enum import IntEnum


class Feature(IntEnum):
    """A column. Sums and means run over the user's items, each by its weight.

    Models store these names, so add to them freely and rename none.
    """

    WALK = 0  # log of the mean walk from the user's items to the candidate
    WALK_PEAK = 1  # log √Σ walk²
    WALK_BREADTH = 2  # log of the mean √walk
    LOG_EASE = 3
    EASE = 4  # Σ EASE weight
    EASE_BY_RATING = 5  # Σ EASE weight · (the rating − the user's usual one)
    POPULARITY = 6  # log of the item's share of all weight
    LIKED_SHARE = 7  # log of the share of its ratings that are likes
    LIGHT_USER_SHARE = 8  # log of how much of it comes from users who do little
    ACTIVITY = 9  # log of the user's count of items
    TYPICALITY = 10  # log of the mean popularity of the user's items
    CLICKED = 11  # 1 if the user has clicked the candidate, and done no more
    SAVED = 12
    TREND_FASTEST = 13  # log of the item's decayed weight, for each half-life
    TREND_FAST = 14
    TREND_SLOW = 15
    TREND_SLOWEST = 16
    RECENT_WALK = 17  # as WALK, with the user's later items counting more
    USER_RECENCY = 18  # log of the user's decayed weight
    NEAR_STREET = 19  # log of the mean nearness to the user's places, at each distance
    NEAR_DISTRICT = 20
    NEAR_TOWN = 21
    NEAR_RECENT = 22  # as NEAR_DISTRICT, with the user's later places counting more
    TAG_SHARE = 23  # the share of the user's items, but for poor ones, with the candidate's tags
    TAG_LIFT = 24  # log of how much more often than usual the user picks one of its tags
    PRICE_GAP = 25  # from the user's usual price
    SECOND_WALK = 26  # log of the walk onward from the user's nearest neighbours
    LOW_RANK = 27  # log of the user's row in the low-rank matrix
    LOW_RANK_COSINE = 28  # between the user's vector and the candidate's
    COARSE_COSINE = 29  # the same over the first few dimensions
    TAG_HABIT = 30  # the share of the user's items with one of its tags, beyond the usual
    TAG_REGRET = 31  # how poorly the user rates one of its tags
    SHORTFALL = 32  # how far it is rated below most items
    REGRET = 33  # how poorly the user rated the candidate itself


FEATURE_NAMES = [feature.name.lower() for feature in Feature]
FEATURE_COUNT = len(Feature)


def _from(first: Feature, last: Feature) -> frozenset[Feature]:
    return frozenset(feature for feature in Feature if first <= feature <= last)


TIME_FEATURES = _from(Feature.TREND_FASTEST, Feature.USER_RECENCY) | {Feature.NEAR_RECENT}

# These only ever help, or with −1 only ever hurt, whatever noise training sees.
SIGNS = {
    **dict.fromkeys(_from(Feature.CLICKED, Feature.TREND_SLOWEST), 1),
    **dict.fromkeys(_from(Feature.NEAR_STREET, Feature.TAG_LIFT), 1),
    Feature.EASE_BY_RATING: 1,
    Feature.PRICE_GAP: -1,
    Feature.TAG_HABIT: 1,
    Feature.TAG_REGRET: -1,
}
