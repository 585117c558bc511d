"""Each route as a function from arguments to a call. Both clients offer these as methods."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict, Unpack

from palate.answers import Counts
from palate.answers.criteria import (
    Expectations,
    ItemExpectations,
    Predictions,
    Recommendations,
    Utilities,
)
from palate.answers.photos import Explanations, Group, GroupRanking, Ranking, Scores, Uploaded
from palate.client.transport import Call, Service

Id = str | int
Ids = Sequence[Id]


class NewRating(TypedDict):
    user_id: Id
    item_id: Id
    overall: float
    criteria: NotRequired[Mapping[str, float | None]]


class ItemFields(TypedDict):
    item_id: Id
    name: NotRequired[str | None]
    city: NotRequired[str | None]
    hidden: NotRequired[bool]


class Choice(TypedDict, total=False):
    limit: int
    city: str
    item_ids: Ids
    exclude: Ids
    expectations: Mapping[str, float]
    method: str


class PhotoChoice(TypedDict, total=False):
    limit: int
    skip_duplicates: bool
    skip_low_rated: bool
    method: str


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _send(service: Service, verb: str, path: str, /, **fields: Any) -> Call[Any]:
    return Call(service, verb, path, {"params" if verb == "GET" else "json": _given(**fields)})


def predictions(user_id: Id, item_ids: Ids) -> Call[Predictions]:
    return _send("criteria", "POST", "/v1/predictions", user_id=user_id, item_ids=item_ids)


def utilities(
    user_id: Id,
    item_ids: Ids,
    *,
    expectations: Mapping[str, float] | None = None,
    method: str | None = None,
) -> Call[Utilities]:
    fields = {"item_ids": item_ids, "expectations": expectations, "method": method}
    return _send("criteria", "POST", "/v1/utilities", user_id=user_id, **fields)


def recommendations(user_id: Id, **choice: Unpack[Choice]) -> Call[Recommendations]:
    return _send("criteria", "POST", "/v1/recommendations", user_id=user_id, **choice)


def expectations(user_id: Id, *, method: str | None = None) -> Call[Expectations]:
    return _send("criteria", "GET", "/v1/expectations", user_id=user_id, method=method)


def item_expectations(item_id: Id) -> Call[ItemExpectations]:
    return _send("criteria", "GET", "/v1/item-expectations", item_id=item_id)


def put_ratings(ratings: Sequence[NewRating]) -> Call[Counts]:
    return _send("criteria", "PUT", "/v1/ratings", ratings=ratings)


def delete_rating(user_id: Id, item_id: Id) -> Call[None]:
    return _send("criteria", "DELETE", "/v1/ratings", user_id=user_id, item_id=item_id)


def scores(pairs: Sequence[tuple[Id, Id]], *, method: str | None = None) -> Call[Scores]:
    """`pairs` are (user_id, photo_id)."""
    named = [{"user_id": user_id, "photo_id": photo_id} for user_id, photo_id in pairs]
    return _send("photos", "POST", "/v1/scores", pairs=named, method=method)


def ranking(user_id: Id, item_id: Id, **choice: Unpack[PhotoChoice]) -> Call[Ranking]:
    return _send("photos", "GET", "/v1/rankings", user_id=user_id, item_id=item_id, **choice)


def explanations(
    user_id: Id, item_ids: Ids, *, skip_low_rated: bool = False, method: str | None = None
) -> Call[Explanations]:
    fields = {"item_ids": item_ids, "skip_low_rated": skip_low_rated, "method": method}
    return _send("photos", "POST", "/v1/explanations", user_id=user_id, **fields)


def group_ranking(
    item_id: Id,
    *,
    group: Group | None = None,
    user_ids: Ids | None = None,
    **choice: Unpack[PhotoChoice],
) -> Call[GroupRanking]:
    fields = {"item_id": item_id, "group": group, "user_ids": user_ids}
    return _send("photos", "POST", "/v1/group-rankings", **fields, **choice)


def upload_photo(
    user_id: Id,
    item_id: Id,
    image: bytes,
    *,
    photo_id: Id | None = None,
    rating: float | None = None,
    credit: str | None = None,
) -> Call[Uploaded]:
    form = _given(user_id=user_id, item_id=item_id, photo_id=photo_id, rating=rating, credit=credit)
    return Call("photos", "POST", "/v1/photos", {"data": form, "files": {"file": image}})


def delete_photo(photo_id: Id) -> Call[None]:
    return _send("photos", "DELETE", "/v1/photos", photo_id=photo_id)


def _to_both(verb: str, path: str, **fields: Any) -> list[Call[Any]]:
    return [_send("criteria", verb, path, **fields), _send("photos", verb, path, **fields)]


def put_items(items: Sequence[ItemFields]) -> list[Call[Any]]:
    return _to_both("PUT", "/v1/items", items=items)


def delete_user(user_id: Id) -> list[Call[Any]]:
    return _to_both("DELETE", "/v1/users", user_id=user_id)


def delete_item(item_id: Id) -> list[Call[Any]]:
    return _to_both("DELETE", "/v1/items", item_id=item_id)
