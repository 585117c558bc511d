"""Answers of the criteria service. Ratings and expectations are on the data's own scale."""

from typing import Literal

from typing_extensions import TypedDict

from palate.answers import Answer, UserAnswer

Situation = Literal["over", "under", "met"]
EventType = Literal["view", "click", "save", "book", "visit"]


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


class Recommendation(TypedDict):
    item_id: str
    name: str | None
    score: float
    utility: float | None
    criteria: dict[str, float]
    exceeds: list[str]
    misses: list[str]


class Recommendations(UserAnswer):
    expectations: dict[str, float]
    items: list[Recommendation]
    unknown_items: list[str]


class Penalties(TypedDict):
    over: float
    under: float


class Expectations(UserAnswer):
    expectations: dict[str, float]
    cluster: int
    penalties: Penalties
    criterion_penalties: dict[str, Penalties]


class CriterionGap(TypedDict):
    criterion: str
    predicted: float
    expected: float
    gap: float
    peer_gap: float | None
    ahead_of: float | None
    utility_gain: float


class ItemExpectations(Answer):
    item_id: str
    name: str | None
    ratings: int
    diners: int
    peers: int
    scale: tuple[float, float]
    step: float
    criteria: list[CriterionGap]
    best_improvement: str | None


class EventCounts(TypedDict):
    added: int
    skipped: int
