"""Ranked lists: for a user, a visitor's history or a party, and of similar places."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

import numpy as np

from palate.answers import plain_answer_id
from palate.answers.criteria import Recommendations, Strategy
from palate.arrays import Bools
from palate.errors import BadInput, NotFound
from palate.ndcg import TOP
from palate_criteria.data.names import UNNAMED
from palate_criteria.methods import DEFAULT_METHOD, METHODS
from palate_criteria.methods.party import for_party
from palate_criteria.methods.similar import similar_to
from palate_criteria.online.history import Visited, with_history
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.ranking.causes import NOTHING
from palate_criteria.ranking.pipeline import rank
from palate_criteria.ranking.query import Method, RankRequest, every_allowed
from palate_criteria.ranking.reach import within_reach
from palate_criteria.ranking.user import UserState
from palate_criteria.serving import answers
from palate_criteria.serving.cards import cards
from palate_criteria.serving.filters import (
    NO_FILTERS,
    Filters,
    left_out,
    mask_of,
    passing_items,
)


class ListRequest(NamedTuple):
    """A caller's request for a list, apart from whom it is for."""

    limit: int = 10
    offset: int = 0
    method: str = DEFAULT_METHOD
    filters: Filters = NO_FILTERS
    preferences: answers.NamedPreferences = answers.NO_PREFERENCES
    answer_id: str | None = None
    variety: float | None = None
    at: datetime | None = None


def for_user(index: CriteriaIndex, user_id: str, request: ListRequest) -> Recommendations:
    return for_each_user(index, [user_id], request)[0]


def for_each_user(
    index: CriteriaIndex, user_ids: Sequence[str], request: ListRequest
) -> list[Recommendations]:
    method = _checked(index, request)
    users = [index.resolve(user_id, method.utility) for user_id in user_ids]
    return _answers(index, request, method, [[user] for user in users])


def for_history(
    index: CriteriaIndex, history: Sequence[Visited], request: ListRequest
) -> Recommendations:
    method = _checked(index, request)
    index, user, unknown = with_history(index, history, method.utility)
    (answer,) = _answers(index, request, method, [[user]])
    answer["unknown_items"] = list(dict.fromkeys(unknown + answer["unknown_items"]))
    return answer


def for_users(
    index: CriteriaIndex, user_ids: Sequence[str], strategy: Strategy, request: ListRequest
) -> Recommendations:
    """A party's list. It leaves out places that all have been to, unless they were named."""
    method = for_party(_checked(index, request), strategy)
    members = [index.resolve(user_id, method.utility) for user_id in sorted(set(user_ids))]
    if method.among == "visited":
        raise BadInput(f"body.user_ids: the method {request.method} is for one user")
    return _answers(index, request, method, [members], is_party=True)[0]


def similar(
    index: CriteriaIndex, item_id: str, user_id: str | None, request: ListRequest
) -> Recommendations:
    """Places like the item, apart from its own chain."""
    catalogue, filters = index.catalogue, request.filters
    found, _ = catalogue.find([item_id])
    if not len(found):
        raise NotFound(f"there is no item {item_id!r}")
    item, places = found.item(), catalogue.model.places
    among = ~places.chains.shared_with(item)
    if not (filters.city or filters.near):
        among &= _around(index, item)
    filters = filters._replace(exclude=[*filters.exclude, item_id])
    request = request._replace(method="similar", filters=filters)
    user = index.published.cold_start_user() if user_id is None else index.resolve(user_id)
    method = similar_to(catalogue.model, item, catalogue.has_left, from_itself=not filters.near)
    return _answers(index, request, method, [[user]], among=among, like=item)[0]


def _around(index: CriteriaIndex, item: int) -> Bools:
    """A mask of the item's city. If it has none, or too few others, all within reach are added."""
    catalogue, model = index.catalogue, index.catalogue.model
    in_city = catalogue.visible & model.places.cities.shared_with(item)
    others = np.count_nonzero(in_city) - 1
    if others >= model.config.fewest_in_city or (others > 0 and model.places.is_unlocated[item]):
        return in_city
    is_near = within_reach(model.places, np.array([item]), index.reach_km)
    if is_near is None:
        return catalogue.visible
    is_placeless = model.places.is_unlocated & (model.places.cities.codes == UNNAMED)
    return np.asarray(in_city | is_near | (is_placeless & model.stats.has_guests))


def items_scored(index: CriteriaIndex, request: ListRequest) -> int:
    """The most items that the list scores for each user."""
    if request.filters.item_ids is not None:
        return len(request.filters.item_ids)
    method, config = METHODS.get(request.method), index.published.config
    if method and method.retrieve is every_allowed and not method.among:
        return len(index.settled.ids)
    tier = config.candidates
    while tier < request.offset + request.limit:
        tier *= config.tier_growth
    return min(tier, len(index.settled.ids))


def check_methods(index: CriteriaIndex, methods: Iterable[str]) -> None:
    for method in methods:
        _checked(index, ListRequest(method=method))


def can_serve(index: CriteriaIndex, methods: Sequence[str]) -> bool:
    try:
        check_methods(index, methods)
    except BadInput:
        return False
    return True


def _checked(index: CriteriaIndex, request: ListRequest) -> Method:
    name, method = request.method, METHODS[request.method]
    if method.fit and name not in index.published.method_states:
        raise BadInput(f"the model is older than the method {name}: train it again")
    if method.needs:
        answers.require(index, method.needs, f"the method {name}")
    if request.preferences.weights and not method.takes_weights:
        raise BadInput(f"body.weights: the method {name} takes none")
    return method


def _answers(
    index: CriteriaIndex,
    request: ListRequest,
    method: Method,
    parties: Sequence[Sequence[UserState]],
    is_party: bool = False,
    among: Bools | None = None,
    like: int = NOTHING,
) -> list[Recommendations]:
    """An answer for each list of users. `among` narrows the items beyond the request's filters."""
    catalogue, filters, version = index.catalogue, request.filters, index.manifest.version
    passing = passing_items(catalogue, filters, request.at)
    listed, unknown = catalogue.find(dict.fromkeys(filters.item_ids or ()))
    is_chosen, is_anywhere = filters.item_ids is not None, like == NOTHING
    if is_chosen:
        passing = passing & mask_of(catalogue, listed)
    if among is not None:
        passing = passing & among
    if method.among == "new":
        passing = passing & (catalogue.arrivals > catalogue.new_since())
    # Reach is from `near`, unless that has a distance of its own.
    is_anywhere &= not (is_chosen or filters.city or (filters.near and filters.near.km is not None))
    # Reasons vary within each ten, so a page that begins inside one is worded from its start.
    skipped = request.offset % TOP
    to_rank = partial(
        RankRequest,
        catalogue.model,
        method,
        passing=passing,
        limit=request.limit + skipped,
        offset=request.offset - skipped,
        include_visited=filters.include_rated or method.among == "visited" or is_party & is_chosen,
        is_chosen=is_chosen,
        is_party=is_party,
        preferences=answers.stated(index, request.preferences),
        state=catalogue.model.method_states.get(request.method, {}),
        ids=catalogue.ids,
        explains=True,
        returns=filters.include_rated and not is_party,
        variety=request.variety,
        at=request.at,
        near=filters.near.point if filters.near else None,
        reach_km=index.reach_km if is_anywhere else 0,
    )
    return [
        {
            "model_version": version,
            "method": request.method,
            "basis": answers.basis_of(*ranking.query.members),
            "answer_id": request.answer_id or plain_answer_id(version, request.method),
            "expectations": answers.expected(index, ranking.query.user),
            "items": cards(index, ranking, filters.near, like)[skipped:],
            "total": int(np.count_nonzero(ranking.query.allowed)),
            "left_out": left_out(catalogue, filters, listed, ranking.query) if is_chosen else [],
            "unknown_items": unknown,
        }
        for ranking in rank([to_rank(users) for users in parties])
    ]
