"""Ranked lists: for a user, a visitor's history or a party, and of similar places."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from palate.answers import plain_answer_id
from palate.answers.criteria import Recommendations, Strategy
from palate.errors import BadInput, NotFound
from palate_criteria.methods import DEFAULT_METHOD, METHODS
from palate_criteria.methods.party import for_party
from palate_criteria.methods.similar import similar_to, visitor_of
from palate_criteria.online.history import Visited, with_history
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.ranking.pipeline import Ranking, rank
from palate_criteria.ranking.query import Method, RankRequest, every_allowed
from palate_criteria.ranking.user import UserState
from palate_criteria.serving import answers
from palate_criteria.serving.cards import cards
from palate_criteria.serving.filters import NO_FILTERS, Filters, left_out, passing_items
from palate_criteria.serving.wording import SimilarWording, Wording


class ListRequest(NamedTuple):
    """A caller's request for a list, apart from whom it is for."""

    limit: int = 10
    offset: int = 0
    method: str = DEFAULT_METHOD
    filters: Filters = NO_FILTERS
    preferences: answers.NamedPreferences = answers.NO_PREFERENCES
    answer_id: str | None = None


def for_user(index: CriteriaIndex, user_id: str, request: ListRequest) -> Recommendations:
    return for_each_user(index, [user_id], request)[0]


def for_each_user(
    index: CriteriaIndex, user_ids: Sequence[str], request: ListRequest
) -> list[Recommendations]:
    method = _checked(index, request)
    users = [index.resolve(user_id, method.utility) for user_id in user_ids]
    rankings = rank([_to_rank(index, request, method, [user]) for user in users])
    return [_answer(index, request, ranking) for ranking in rankings]


def for_history(
    index: CriteriaIndex, history: Sequence[Visited], request: ListRequest
) -> Recommendations:
    method = _checked(index, request)
    index, user, unknown = with_history(index, history, method.utility)
    answer = _answer(index, request, rank([_to_rank(index, request, method, [user])])[0])
    answer["unknown_items"] = list(dict.fromkeys(unknown + answer["unknown_items"]))
    return answer


def for_users(
    index: CriteriaIndex, user_ids: Sequence[str], strategy: Strategy, request: ListRequest
) -> Recommendations:
    """A party's list. It leaves out places that all have been to, unless they were named."""
    method = for_party(_checked(index, request), strategy)
    members = [index.resolve(user_id, method.utility) for user_id in sorted(set(user_ids))]
    party = _to_rank(index, request, method, members)
    party = party._replace(is_party=True, include_visited=party.include_visited or party.is_chosen)
    return _answer(index, request, rank([party])[0])


def similar(
    index: CriteriaIndex, item_id: str, user_id: str | None, request: ListRequest
) -> Recommendations:
    """Places like the item, in its own city unless the filters say where."""
    catalogue, filters = index.catalogue, request.filters
    found, _ = catalogue.find([item_id])
    if not len(found):
        raise NotFound(f"there is no item {item_id!r}")
    city = filters.city or (None if filters.near else catalogue.items[item_id].get("city"))
    filters = filters._replace(city=city, exclude=[*filters.exclude, item_id])
    request = request._replace(method="similar", filters=filters)
    user = index.published.cold_start_user() if user_id is None else index.resolve(user_id)
    visitor = visitor_of(catalogue.model, found[0])
    (ranking,) = rank([_to_rank(index, request, similar_to(visitor), [user])])
    return _answer(index, request, ranking, SimilarWording(catalogue, visitor))


def items_scored(index: CriteriaIndex, request: ListRequest) -> int:
    """The most items that the list scores for each user."""
    if request.filters.item_ids is not None:
        return len(request.filters.item_ids)
    method, config = METHODS.get(request.method), index.published.config
    if method and method.retrieve is every_allowed:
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


def _to_rank(
    index: CriteriaIndex, request: ListRequest, method: Method, users: Sequence[UserState]
) -> RankRequest:
    catalogue, filters = index.catalogue, request.filters
    return RankRequest(
        catalogue.model,
        method,
        users,
        passing_items(catalogue, filters),
        request.limit,
        request.offset,
        include_visited=filters.include_rated,
        is_chosen=filters.item_ids is not None,
        preferences=answers.stated(index, request.preferences),
        state=catalogue.model.method_states.get(request.method, {}),
        ids=catalogue.ids,
        explains=True,
    )


def _answer(
    index: CriteriaIndex, request: ListRequest, ranking: Ranking, wording: Wording | None = None
) -> Recommendations:
    query, version = ranking.query, index.manifest.version
    wording = wording or Wording(index.catalogue, query.user)
    omitted, unknown = left_out(index.catalogue, request.filters, query)
    return {
        "model_version": version,
        "method": request.method,
        "basis": answers.basis_of(*query.members),
        "answer_id": request.answer_id or plain_answer_id(version, request.method),
        "expectations": answers.expected(index, query.user),
        "items": cards(index, ranking, wording, request.filters.near),
        "total": int(np.count_nonzero(query.allowed)),
        "left_out": omitted,
        "unknown_items": unknown,
    }
