"""Routes that score and rank. A large answer, or a sum that is not cached, leaves the loop."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Self, TypeVar, cast

from fastapi import Query, Request
from pydantic import Field, model_validator

from palate import limits
from palate.answers.photos import Explanations, Group, GroupRanking, Ranking, Scores, Subject
from palate.errors import Forbidden
from palate.replica.cache import NotCached
from palate.web.auth.access import EVERYONE, READERS, caller
from palate.web.fields import (
    Id,
    ItemId,
    Limit,
    ListedIds,
    Offset,
    ScoredIds,
    Strict,
    UserId,
    example,
)
from palate.web.routes import v1_router
from palate_photos.api.context import PhotosContext, context_of
from palate_photos.dashboard.overview import owners_ranking
from palate_photos.models.heads import Method
from palate_photos.serving import answers
from palate_photos.serving.explanations import PERSONAL, ExplainingMethod, explanations
from palate_photos.serving.fitness import Eligibility
from palate_photos.serving.index import PhotoIndex
from palate_photos.serving.selection import Selection

Answer = TypeVar("Answer")

_QUICK, _QUICK_PHOTOS = 200, 4_000


class Pair(Strict):
    user_id: Id
    photo_id: Id


class ScoresBody(Strict):
    model_config = example(pairs=[{"user_id": "diner-1", "photo_id": "photo-1"}])
    pairs: list[Pair] = Field(max_length=limits.SCORED_IDS, fail_fast=True)
    method: Method | None = None


class ExplanationsBody(Strict):
    """With no `user_id`, the photos are for anyone."""

    model_config = example(user_id="diner-1", item_ids=["place-1", "place-2"])
    user_id: Id | None = None
    item_ids: ScoredIds
    skip_unfit: bool = True
    skip_low_rated: bool = True
    subject: Subject | None = None
    method: ExplainingMethod | None = None


class RankedItem(Strict):
    item_id: Id
    limit: Limit = 10
    offset: Offset = 0
    skip_duplicates: bool = False
    skip_unfit: bool = False
    skip_low_rated: bool = False
    subject: Subject | None = None
    mix_subjects: bool = False
    method: Method | None = None

    @property
    def selection(self) -> Selection:
        eligibility = Eligibility(self.skip_unfit, self.skip_low_rated, self.subject)
        return Selection(
            self.limit, self.skip_duplicates, eligibility, self.offset, self.mix_subjects
        )


class RankingQuery(RankedItem):
    item_id: ItemId
    user_id: UserId


class GroupBody(RankedItem):
    model_config = example(item_id="place-1", group="likers", limit=3)
    user_ids: ListedIds | None = None
    group: Group | None = None

    @model_validator(mode="after")
    def _names_one_set(self) -> Self:
        if (self.user_ids is None) == (self.group is None):
            raise ValueError("give either user_ids or group")
        return self


busiest, readers, everyone = v1_router(READERS), v1_router(READERS), v1_router(EVERYONE)


async def _run(
    context: PhotosContext,
    index: PhotoIndex,
    answer: Callable[[PhotoIndex], Answer],
    is_small: bool,
) -> Answer:
    if is_small:
        with suppress(NotCached):
            return answer(index.from_cache)
    return await context.computing.run(answer, index)


def _are_few(index: PhotoIndex, item_ids: list[str]) -> bool:
    if len(item_ids) > _QUICK:
        return False
    albums = filter(None, map(index.albums.get, item_ids))
    return sum([len(album.photos) for album in albums]) <= _QUICK_PHOTOS


@busiest.post("/explanations")
async def explain(request: Request, body: ExplanationsBody) -> Explanations:
    """For each item, the photo fit to show that this user would most likely have taken."""
    context = context_of(request)
    index = context.replica.current
    author, links = index.authors.get(body.user_id or ""), context.links(request, index)
    eligibility = Eligibility(body.skip_unfit, body.skip_low_rated, body.subject)
    method, experiment = body.method, context.experiment
    # Asking for the plain argmax is a choice of method too.
    is_open = body.skip_unfit and not method
    assigned = experiment.assign(body.user_id) if experiment and body.user_id and is_open else None
    if assigned and assigned.method != PERSONAL:
        method = cast(ExplainingMethod, assigned.method)

    def answer(index: PhotoIndex) -> Explanations:
        return explanations(index, links, author, body.item_ids, eligibility, method)

    found = await _run(context, index, answer, _are_few(index, body.item_ids))
    if assigned:
        found["answer_id"] = assigned.answer_id
    return found


@busiest.get("/rankings")
async def rank(request: Request, query: Annotated[RankingQuery, Query()]) -> Ranking:
    """An item's photos for one user, best first."""
    context = context_of(request)
    index = context.replica.current
    author, links = index.authors.get(query.user_id), context.links(request, index)

    def answer(index: PhotoIndex) -> Ranking:
        return answers.ranking(index, links, author, query.item_id, query.selection, query.method)

    is_small = query.offset + query.limit <= _QUICK and _are_few(index, [query.item_id])
    return await _run(context, index, answer, is_small)


@readers.post("/scores")
async def score(request: Request, body: ScoresBody) -> Scores:
    """Pr(u, f) for each pair, in the order asked."""
    context = context_of(request)
    index, pairs = context.replica.current, [(pair.user_id, pair.photo_id) for pair in body.pairs]
    answer = partial(answers.scores, pairs=pairs, method=body.method)
    is_small = len(pairs) <= _QUICK and all(user_id in index.authors for user_id, _ in pairs)
    return await _run(context, index, answer, is_small)


@everyone.post("/group-rankings")
async def rank_for_group(request: Request, body: GroupBody) -> GroupRanking:
    """An item's photos by φ, the sum of Pr(u, f) over a set of users."""
    key, context = caller(request), context_of(request)
    key.check_item(body.item_id)
    if key.is_owner and body.group is None:
        raise Forbidden("an owner key may ask only about the built-in groups")
    index = context.replica.current
    album, links = answers.album_of(index, body.item_id), context.links(request, index)
    run = context.computing.run
    if key.is_owner and body.group:
        return await run(
            owners_ranking, index, links, album.owners_view, body.group, body.selection
        )
    users = body.group or body.user_ids or []
    return await run(answers.group_ranking, index, links, album, users, body.selection, body.method)
