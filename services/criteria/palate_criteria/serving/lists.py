"""Ranked lists: for a user, a visitor's history or a party, and of similar places."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from palate.answers import Basis, plain_answer_id
from palate.answers.criteria import Recommendations, Strategy
from palate.arrays import Arrays, Ints
from palate.errors import BadInput, NotFound
from palate_criteria.methods import DEFAULT_METHOD, METHODS
from palate_criteria.methods.party import as_one, for_party
from palate_criteria.methods.similar import similar_to, visitor_of
from palate_criteria.online.history import Visited, with_history
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.ranking.model import UserState
from palate_criteria.ranking.pipeline import Method, Query, most_scored, score_candidates, top_n
from palate_criteria.serving.answers import (
    NO_PREFERENCES,
    NamedPreferences,
    basis_of,
    expected,
    require,
    with_preferences,
)
from palate_criteria.serving.cards import cards
from palate_criteria.serving.filters import NO_FILTERS, Allowed, Filters, allowed_items
from palate_criteria.serving.wording import SimilarWording, Wording


class ListRequest(NamedTuple):
    """All of a request but whom it is for."""

    limit: int = 10
    offset: int = 0
    method: str = DEFAULT_METHOD
    filters: Filters = NO_FILTERS
    preferences: NamedPreferences = NO_PREFERENCES
    answer_id: str | None = None


def for_user(index: CriteriaIndex, user_id: str, request: ListRequest) -> Recommendations:
    return _for_one(index, index.resolve(user_id, METHODS[request.method].utility), request)


def for_history(
    index: CriteriaIndex, history: Sequence[Visited], request: ListRequest
) -> Recommendations:
    index, user, unknown = with_history(index, history, METHODS[request.method].utility)
    answer = _for_one(index, user, request)
    answer["unknown_items"] = list(dict.fromkeys(unknown + answer["unknown_items"]))
    return answer


def for_users(
    index: CriteriaIndex, user_ids: Sequence[str], strategy: Strategy, request: ListRequest
) -> Recommendations:
    """Only places that all have been to are left out, and never those that the caller named."""
    method, state = _checked(index, request)
    resolved = [index.resolve(user_id, method.utility) for user_id in sorted(set(user_ids))]
    members = [with_preferences(index, user, request.preferences) for user in resolved]
    basis = basis_of(max(members, key=lambda user: len(user.items)))
    shared = set.intersection(*(set(user.been_to.tolist()) for user in resolved))
    been_to = np.fromiter(shared, np.int32)
    nowhere, is_chosen = been_to[:0], request.filters.item_ids is not None
    allowed = allowed_items(index.catalogue, request.filters, nowhere if is_chosen else been_to)
    query = _query(index, as_one(members), allowed, request, state)
    party, wording = (
        for_party(method, query, members, strategy),
        Wording(index.catalogue, query.user),
    )
    return _answer(index, party, query, allowed, request, wording, nowhere, basis)


def similar(
    index: CriteriaIndex, item_id: str, user_id: str | None, request: ListRequest
) -> Recommendations:
    """In the item's own city, where it has one, unless the filters say where."""
    catalogue, filters = index.catalogue, request.filters
    found, _ = catalogue.find([item_id])
    if not len(found):
        raise NotFound(f"there is no item {item_id!r}")
    city = filters.city or (None if filters.near else catalogue.items[item_id].get("city"))
    filters = filters._replace(city=city, exclude=[*filters.exclude, item_id])
    user = index.model.cold_start_user() if user_id is None else index.resolve(user_id)
    visitor, been_to = visitor_of(catalogue.model, found[0]), user.been_to
    allowed, request = (
        allowed_items(catalogue, filters, been_to),
        request._replace(method="similar"),
    )
    query, wording = _query(index, user, allowed, request, {}), SimilarWording(catalogue, visitor)
    method = similar_to(visitor)
    return _answer(index, method, query, allowed, request, wording, been_to, basis_of(user))


def items_scored(index: CriteriaIndex, request: ListRequest) -> int:
    """The most items that the list scores for each user."""
    if request.filters.item_ids is not None:
        return len(request.filters.item_ids)
    size = request.offset + request.limit
    return most_scored(METHODS.get(request.method), size, len(index.settled.ids))


def check_methods(index: CriteriaIndex, methods: Iterable[str]) -> None:
    for method in methods:
        _checked(index, ListRequest(method=method))


def can_serve(index: CriteriaIndex, methods: Sequence[str]) -> bool:
    try:
        check_methods(index, methods)
    except BadInput:
        return False
    return True


def _for_one(index: CriteriaIndex, user: UserState, request: ListRequest) -> Recommendations:
    method, state = _checked(index, request)
    user, been_to = with_preferences(index, user, request.preferences), user.been_to
    allowed = allowed_items(index.catalogue, request.filters, been_to)
    query, wording = _query(index, user, allowed, request, state), Wording(index.catalogue, user)
    return _answer(index, method, query, allowed, request, wording, been_to, basis_of(user))


def _checked(index: CriteriaIndex, request: ListRequest) -> tuple[Method, Arrays]:
    name = request.method
    method, state = METHODS[name], index.model.method_states.get(name, {})
    if method.fit and not state:
        raise BadInput(f"the model is older than the method {name}: train it again")
    if method.needs:
        require(index, method.needs, f"the method {name}")
    if request.preferences.weights and not method.takes_weights:
        raise BadInput(f"body.weights: the method {name} takes none")
    return method, state


def _query(
    index: CriteriaIndex, user: UserState, allowed: Allowed, request: ListRequest, state: Arrays
) -> Query:
    size, is_chosen = request.offset + request.limit, request.filters.item_ids is not None
    return Query(index.catalogue.model, user, allowed.mask, size, state, is_chosen)


def _answer(
    index: CriteriaIndex,
    method: Method,
    query: Query,
    allowed: Allowed,
    request: ListRequest,
    wording: Wording,
    been_to: Ints,
    basis: Basis,
) -> Recommendations:
    candidates, scores = score_candidates(method, query)
    best = top_n(scores, candidates.items, index.catalogue.ids, query.size)[request.offset :]
    shown, params = candidates.take(best), query.user.utility_params
    causes = method.causes(query, shown)
    rated = set(been_to.tolist()) if request.filters.include_rated else ()
    return {
        "model_version": index.manifest.version,
        "method": request.method,
        "basis": basis,
        "answer_id": request.answer_id or plain_answer_id(index.manifest.version, request.method),
        "expectations": expected(index, query.user),
        "items": cards(
            index, shown, scores[best], causes, params, wording, rated, request.filters.near
        ),
        "total": int(np.count_nonzero(allowed.mask)),
        "left_out": allowed.left_out,
        "unknown_items": allowed.unknown,
    }
