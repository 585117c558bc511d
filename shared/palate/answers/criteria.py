"""Answers of the criteria service. Ratings and expectations are on the data's own scale."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from palate.answers import Answer, Counts, Quotable, UserAnswer

Situation = Literal["over", "under", "met"]
EventType = Literal["view", "click", "save", "book", "visit"]
Strategy = Literal["mean", "least_misery"]
Meal = Literal["breakfast", "lunch", "afternoon", "dinner", "late"]
ReasonType = Literal[
    "because_you_liked",
    "because_you_visited",
    "because_you_booked",
    "guests_also_go",
    "your_regular",
    "you_liked",
    "you_have_been",
    "you_booked",
    "you_saved",
    "you_looked",
    "matches_taste",
    "near_your_places",
    "in_your_area",
    "strong_on",
    "suits_everyone",
    "short_walk",
    "busy_then",
    "trending",
    "well_rated",
    "popular",
    "popular_of_kind",
    "others_go_here",
    "new",
    "little_known",
    "same_guests",
    "same_kind",
    "nearby",
]


class Prediction(TypedDict):
    item_id: str
    overall: float
    criteria: dict[str, float]


class Predictions(UserAnswer):
    items: list[Prediction]
    unknown_items: list[str]


class Utility(TypedDict):
    item_id: str
    utility: float
    similarity: float
    penalty: float
    situation: Situation
    criteria: dict[str, float]


class Utilities(UserAnswer):
    expectations: dict[str, float]
    items: list[Utility]
    unknown_items: list[str]


class Reason(TypedDict):
    """`text` is a short English sentence. The other fields let a frontend write its own."""

    type: ReasonType
    text: str
    item_id: NotRequired[str]
    name: NotRequired[str | None]
    criterion: NotRequired[str]
    tag: NotRequired[str]
    km: NotRequired[float]
    minutes: NotRequired[int]
    meal: NotRequired[Meal]


class Recommendation(TypedDict):
    """`rated` is whether the user has rated, booked or visited it."""

    item_id: str
    name: str | None
    tags: list[str]
    price: float | None
    score: float
    overall: float | None
    utility: float | None
    criteria: dict[str, float]
    exceeds: list[str]
    misses: list[str]
    rated: bool
    reasons: list[Reason]
    distance_km: NotRequired[float]


class LeftOut(TypedDict):
    item_id: str
    reason: Literal["excluded", "filtered", "rated"]


class Recommendations(Quotable):
    """`total` counts the items on all pages. `left_out` names those of `item_ids` that are not."""

    expectations: dict[str, float]
    items: list[Recommendation]
    total: int
    left_out: list[LeftOut]
    unknown_items: list[str]


class Penalties(TypedDict):
    over: float
    under: float


class Expectations(UserAnswer):
    expectations: dict[str, float]
    cluster: int
    penalties: Penalties
    criterion_penalties: dict[str, Penalties]


class Standing(TypedDict):
    """`predicted` is the mean of the item's current ratings, and within `margin` of the truth.

    `trend` is 0 unless it is real, and null with too few dates.
    """

    predicted: float
    margin: float
    ratings: int
    trend: float | None
    peer_rating: float | None
    ahead_of: float | None


class CriterionGap(Standing):
    """`gap` is `predicted` − `expected`, or 0 unless that is real."""

    criterion: str
    label: str
    expected: float
    gap: float
    peer_gap: float | None
    utility_gain: float


Verdict = Literal["improve", "nothing_stands_out", "too_few_ratings"]


class Advice(TypedDict):
    """Raising `criterion` to `target` would add about `overall_gain` to the overall rating."""

    verdict: Verdict
    criterion: str | None
    target: float | None
    overall_gain: float | None
    text: str


class ItemExpectations(Answer):
    """Of its `ratings`, the figures use `diners`. `unrated` has the criteria with under five."""

    item_id: str
    name: str | None
    ratings: int
    diners: int
    peers: int
    peers_are: str | None
    scale: tuple[float, float]
    step: float
    overall: Standing | None
    criteria: list[CriterionGap]
    unrated: list[str]
    best_improvement: str | None
    advice: Advice


class EventCounts(TypedDict):
    added: int
    skipped: int


class RatingCounts(Counts):
    """`skipped` is given where ratings were older than those stored, or than a deletion."""

    skipped: NotRequired[int]


class StoredRating(TypedDict):
    item_id: str
    overall: float
    criteria: dict[str, float]
    date: str | None


class StoredEvent(TypedDict):
    item_id: str
    type: EventType
    date: str
    answer_id: str | None
    photo_id: str | None
    at: NotRequired[str]


class UserFeedback(TypedDict):
    """Each list is newest first."""

    user_id: str
    ratings: list[StoredRating]
    events: list[StoredEvent]
