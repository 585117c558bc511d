"""The asyncio client. `make format` generates the blocking one from this."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from types import EllipsisType
from typing import Any, Self, cast

import httpx
from tenacity import AsyncRetrying

from palate.answers.criteria import (
    EventCounts,
    Expectations,
    ItemExpectations,
    Predictions,
    RatingCounts,
    Recommendations,
    Strategy,
    UserFeedback,
    Utilities,
)
from palate.answers.dashboard import AlbumPage, Expected, FreshLinks, Photographed, Trial
from palate.answers.items import Restaurants
from palate.answers.photos import (
    Explanations,
    Flaw,
    Group,
    GroupRanking,
    HiddenPhotos,
    Ranking,
    Reports,
    Scores,
    StoredPhoto,
    Subject,
    Uploaded,
    UserPhotos,
)
from palate.answers.probes import Health, Readiness
from palate.client.fields import (
    Filter,
    HistoryEntry,
    Id,
    Ids,
    ItemFields,
    NewEvent,
    NewRating,
    as_sent,
    with_text_date,
)
from palate.client.page import Page, join
from palate.client.transport import (
    CRITERIA_URL,
    PHOTOS_URL,
    Call,
    Service,
    connection_options,
    given,
    retry_options,
)
from palate.errors import ServiceError


class AsyncClient:
    """Holds a key, so it belongs on a server. Failures raise `ServiceError`."""

    def __init__(
        self,
        key: str | None = None,
        *,
        criteria_url: str = CRITERIA_URL,
        photos_url: str = PHOTOS_URL,
        timeout: float = 10,
        retries: int = 2,
    ) -> None:
        self._retries = retries
        self._http: dict[Service, httpx.AsyncClient] = {
            "criteria": httpx.AsyncClient(**connection_options(criteria_url, key, timeout)),
            "photos": httpx.AsyncClient(**connection_options(photos_url, key, timeout)),
        }

    async def page(
        self,
        user_id: Id | None = None,
        *,
        similar_to: Id | None = None,
        history: Sequence[HistoryEntry] | None = None,
        user_ids: Ids | None = None,
        strategy: Strategy | None = None,
        limit: int | None = None,
        offset: int | None = None,
        city: str | None = None,
        filter: Filter | None = None,
        item_ids: Ids | None = None,
        exclude: Ids | None = None,
        include_rated: bool | None = None,
        variety: float | None = None,
        at: datetime | str | None = None,
        expectations: Mapping[str, float] | None = None,
        weights: Mapping[str, float] | None = None,
        method: str | None = None,
        skip_unfit: bool | None = None,
        skip_low_rated: bool = True,
        subject: Subject | None = None,
        photos_timeout: float = 2,
    ) -> Page:
        """`recommendations`, or with `similar_to` the `similar` places, each with its photo.

        The photos get one short try; the list always comes.
        """
        call = Call.of(
            "criteria",
            "POST",
            "/v1/recommendations" if similar_to is None else "/v1/similar",
            user_id=user_id,
            item_id=similar_to,
            history=history,
            user_ids=user_ids,
            strategy=strategy,
            limit=limit,
            offset=offset,
            city=city,
            filter=filter,
            item_ids=item_ids,
            exclude=exclude,
            include_rated=include_rated,
            variety=variety,
            at=at.isoformat() if isinstance(at, datetime) else at,
            expectations=expectations,
            weights=weights,
            method=method,
        )
        listed = await self._persist(call)
        shown = [item["item_id"] for item in listed["items"]]
        body = given(
            user_id=user_id,
            item_ids=shown,
            skip_unfit=skip_unfit,
            skip_low_rated=skip_low_rated,
            subject=subject,
        )
        call = Call("photos", "POST", "/v1/explanations", {"json": body, "timeout": photos_timeout})
        try:
            return join(listed, await self._attempt(call))
        except ServiceError as error:
            return join(listed, error)

    async def recommendations(
        self,
        user_id: Id | None = None,
        *,
        history: Sequence[HistoryEntry] | None = None,
        user_ids: Ids | None = None,
        strategy: Strategy | None = None,
        limit: int | None = None,
        offset: int | None = None,
        city: str | None = None,
        filter: Filter | None = None,
        item_ids: Ids | None = None,
        exclude: Ids | None = None,
        include_rated: bool | None = None,
        variety: float | None = None,
        at: datetime | str | None = None,
        expectations: Mapping[str, float] | None = None,
        weights: Mapping[str, float] | None = None,
        method: str | None = None,
    ) -> Recommendations:
        """The best items for a user, a logged-out visitor's `history` or a party's `user_ids`."""
        call = Call.of(
            "criteria",
            "POST",
            "/v1/recommendations",
            user_id=user_id,
            history=history,
            user_ids=user_ids,
            strategy=strategy,
            limit=limit,
            offset=offset,
            city=city,
            filter=filter,
            item_ids=item_ids,
            exclude=exclude,
            include_rated=include_rated,
            variety=variety,
            at=at.isoformat() if isinstance(at, datetime) else at,
            expectations=expectations,
            weights=weights,
            method=method,
        )
        return cast(Recommendations, await self._persist(call))

    async def similar(
        self,
        item_id: Id,
        *,
        user_id: Id | None = None,
        limit: int | None = None,
        offset: int | None = None,
        city: str | None = None,
        filter: Filter | None = None,
        item_ids: Ids | None = None,
        exclude: Ids | None = None,
        include_rated: bool | None = None,
        variety: float | None = None,
        at: datetime | str | None = None,
    ) -> Recommendations:
        """Places like this one. With `user_id`, those that suit the user and are new to them."""
        call = Call.of(
            "criteria",
            "POST",
            "/v1/similar",
            item_id=item_id,
            user_id=user_id,
            limit=limit,
            offset=offset,
            city=city,
            filter=filter,
            item_ids=item_ids,
            exclude=exclude,
            include_rated=include_rated,
            variety=variety,
            at=at.isoformat() if isinstance(at, datetime) else at,
        )
        return cast(Recommendations, await self._persist(call))

    async def predictions(self, user_id: Id, item_ids: Ids) -> Predictions:
        """Predicted overall and criterion ratings, in the order asked."""
        call = Call.of("criteria", "POST", "/v1/predictions", user_id=user_id, item_ids=item_ids)
        return cast(Predictions, await self._persist(call))

    async def utilities(
        self,
        user_id: Id,
        item_ids: Ids,
        *,
        expectations: Mapping[str, float] | None = None,
        weights: Mapping[str, float] | None = None,
        method: str | None = None,
    ) -> Utilities:
        """The items by utility, best first. Stated `expectations` replace the learned ones."""
        call = Call.of(
            "criteria",
            "POST",
            "/v1/utilities",
            user_id=user_id,
            item_ids=item_ids,
            expectations=expectations,
            weights=weights,
            method=method,
        )
        return cast(Utilities, await self._persist(call))

    async def expectations(self, user_id: Id, *, method: str | None = None) -> Expectations:
        """What the user expects of each criterion, and their cluster's penalties."""
        call = Call.of("criteria", "GET", "/v1/expectations", user_id=user_id, method=method)
        return cast(Expectations, await self._persist(call))

    async def item_expectations(self, item_id: Id) -> ItemExpectations:
        """One item against its diners' expectations, and against other items."""
        call = Call.of("criteria", "GET", "/v1/item-expectations", item_id=item_id)
        return cast(ItemExpectations, await self._persist(call))

    async def put_ratings(self, ratings: Sequence[NewRating]) -> RatingCounts:
        """Store ratings. Each replaces that user's whole rating of the item, unless it is older."""
        call = Call.of("criteria", "PUT", "/v1/ratings", ratings=list(map(with_text_date, ratings)))
        return cast(RatingCounts, await self._persist(call))

    async def post_events(self, events: Sequence[NewEvent]) -> EventCounts:
        """Store views, clicks, saves, bookings and visits."""
        call = Call.of("criteria", "POST", "/v1/events", events=list(map(as_sent, events)))
        return cast(EventCounts, await self._persist(call))

    async def delete_rating(self, user_id: Id, item_id: Id) -> None:
        """Delete one rating."""
        await self._persist(
            Call.of("criteria", "DELETE", "/v1/ratings", user_id=user_id, item_id=item_id)
        )

    async def explanations(
        self,
        user_id: Id | None,
        item_ids: Ids,
        *,
        skip_unfit: bool | None = None,
        skip_low_rated: bool | None = None,
        subject: Subject | None = None,
        method: str | None = None,
    ) -> Explanations:
        """For each item, the photo fit to show that this user would most likely have taken."""
        call = Call.of(
            "photos",
            "POST",
            "/v1/explanations",
            user_id=user_id,
            item_ids=item_ids,
            skip_unfit=skip_unfit,
            skip_low_rated=skip_low_rated,
            subject=subject,
            method=method,
        )
        return cast(Explanations, await self._persist(call))

    async def ranking(
        self,
        user_id: Id,
        item_id: Id,
        *,
        limit: int | None = None,
        offset: int | None = None,
        skip_duplicates: bool = False,
        skip_unfit: bool = False,
        skip_low_rated: bool = False,
        subject: Subject | None = None,
        mix_subjects: bool = False,
        method: str | None = None,
    ) -> Ranking:
        """An item's photos for one user, best first."""
        call = Call.of(
            "photos",
            "GET",
            "/v1/rankings",
            user_id=user_id,
            item_id=item_id,
            limit=limit,
            offset=offset,
            skip_duplicates=skip_duplicates,
            skip_unfit=skip_unfit,
            skip_low_rated=skip_low_rated,
            subject=subject,
            mix_subjects=mix_subjects,
            method=method,
        )
        return cast(Ranking, await self._persist(call))

    async def group_ranking(
        self,
        item_id: Id,
        *,
        group: Group | None = None,
        user_ids: Ids | None = None,
        limit: int | None = None,
        offset: int | None = None,
        skip_duplicates: bool = False,
        skip_unfit: bool = False,
        skip_low_rated: bool = False,
        subject: Subject | None = None,
        mix_subjects: bool = False,
        method: str | None = None,
    ) -> GroupRanking:
        """An item's photos for a built-in `group`, or else for `user_ids`, best first."""
        call = Call.of(
            "photos",
            "POST",
            "/v1/group-rankings",
            item_id=item_id,
            group=group,
            user_ids=user_ids,
            limit=limit,
            offset=offset,
            skip_duplicates=skip_duplicates,
            skip_unfit=skip_unfit,
            skip_low_rated=skip_low_rated,
            subject=subject,
            mix_subjects=mix_subjects,
            method=method,
        )
        return cast(GroupRanking, await self._persist(call))

    async def scores(self, pairs: Sequence[tuple[Id, Id]], *, method: str | None = None) -> Scores:
        """Pr(u, f) for each (user_id, photo_id), in the order asked."""
        named = [{"user_id": user_id, "photo_id": photo_id} for user_id, photo_id in pairs]
        call = Call.of("photos", "POST", "/v1/scores", pairs=named, method=method)
        return cast(Scores, await self._persist(call))

    async def upload_photo(
        self,
        user_id: Id,
        item_id: Id,
        image: bytes,
        *,
        photo_id: Id | None = None,
        rating: float | None = None,
        credit: str | None = None,
        hidden: bool | None = None,
    ) -> Uploaded:
        """Store a photo. The same user, item and bytes give the same id."""
        form = given(user_id=user_id, item_id=item_id, photo_id=photo_id)
        form |= given(rating=rating, credit=credit, hidden=hidden)
        call = Call("photos", "POST", "/v1/photos", {"data": form, "files": {"file": image}})
        return cast(Uploaded, await self._persist(call))

    async def image(self, url: str, *, width: int | None = None) -> bytes:
        """The JPEG behind an answer's `url`, from this client's own photos service."""
        query = httpx.URL(url).params.merge(given(width=width))
        call = Call("photos", "GET", "/images", {"params": query}, gives_bytes=True)
        return cast(bytes, await self._persist(call))

    async def photo(self, photo_id: Id) -> StoredPhoto:
        """One photo's fields."""
        call = Call.of("photos", "GET", "/v1/photos", photo_id=photo_id)
        return cast(StoredPhoto, await self._persist(call))

    async def update_photo(
        self,
        photo_id: Id,
        *,
        hidden: bool | None = None,
        rating: float | EllipsisType | None = ...,
        credit: str | EllipsisType | None = ...,
        subject: Subject | EllipsisType | None = ...,
        flaw: Flaw | EllipsisType | None = ...,
    ) -> StoredPhoto:
        """Hide a photo or show it again; correct its rating, credit, subject or flaw.

        None clears a rating, credit or flaw, and gives the subject back to the model.
        """
        fields = {"photo_id": photo_id, "hidden": hidden, "rating": rating, "credit": credit}
        fields |= {"subject": subject, "flaw": flaw}
        body = {name: value for name, value in fields.items() if value is not ...}
        call = Call("photos", "PATCH", "/v1/photos", {"json": body})
        return cast(StoredPhoto, await self._persist(call))

    async def photo_image(self, photo_id: Id, *, width: int | None = None) -> bytes:
        """A photo's JPEG, even a hidden one's. It needs a write key."""
        query = given(photo_id=photo_id, width=width)
        call = Call("photos", "GET", "/v1/photos/image", {"params": query}, gives_bytes=True)
        return cast(bytes, await self._persist(call))

    async def hidden_photos(self) -> HiddenPhotos:
        """The photos that staff have hidden."""
        call = Call.of("photos", "GET", "/v1/photos/hidden")
        return cast(HiddenPhotos, await self._persist(call))

    async def reports(self) -> Reports:
        """The photos that owners have reported."""
        return cast(Reports, await self._persist(Call.of("photos", "GET", "/v1/reports")))

    async def dismiss_report(self, photo_id: Id) -> None:
        """Close a photo's report, and leave the photo as it is."""
        await self._persist(Call.of("photos", "DELETE", "/v1/reports", photo_id=photo_id))

    async def delete_photo(self, photo_id: Id) -> None:
        """Delete a photo, with its image and features."""
        await self._persist(Call.of("photos", "DELETE", "/v1/photos", photo_id=photo_id))

    async def items(self, service: Service = "criteria") -> Restaurants:
        """The visible items that one service knows."""
        call = Call.of(service, "GET", "/v1/items")
        return cast(Restaurants, await self._persist(call))

    async def put_items(self, items: Sequence[ItemFields]) -> None:
        """List items with both services, and set the details given."""
        await self._on_both("PUT", "/v1/items", items=items)

    async def user_feedback(self, user_id: Id) -> UserFeedback:
        """All of a user's ratings and events."""
        call = Call.of("criteria", "GET", "/v1/users", user_id=user_id)
        return cast(UserFeedback, await self._persist(call))

    async def user_photos(self, user_id: Id) -> UserPhotos:
        """All of a user's photos."""
        call = Call.of("photos", "GET", "/v1/users", user_id=user_id)
        return cast(UserPhotos, await self._persist(call))

    async def delete_user(self, user_id: Id) -> None:
        """Delete all that both services hold of a user."""
        await self._on_both("DELETE", "/v1/users", user_id=user_id)

    async def delete_item(self, item_id: Id) -> None:
        """Delete all that both services hold of an item."""
        await self._on_both("DELETE", "/v1/items", item_id=item_id)

    async def dashboard_restaurants(
        self,
    ) -> Restaurants:
        """The key's restaurants, from both services."""
        call = Call.of("photos", "GET", "/v1/dashboard/restaurants")
        return cast(Restaurants, await self._persist(call))

    async def dashboard_photos(self, item_id: Id) -> Photographed:
        """An owner's cover, gallery, and ranking for each group and audience."""
        call = Call.of("photos", "GET", "/v1/dashboard/photos", item_id=item_id)
        return cast(Photographed, await self._persist(call))

    async def dashboard_album(
        self, item_id: Id, *, offset: int | None = None, limit: int | None = None
    ) -> AlbumPage:
        """Every photo that an owner may see, a page at a time."""
        call = Call.of(
            "photos", "GET", "/v1/dashboard/album", item_id=item_id, offset=offset, limit=limit
        )
        return cast(AlbumPage, await self._persist(call))

    async def dashboard_links(self, item_id: Id, photo_ids: Ids) -> FreshLinks:
        """New links to an owner's photos."""
        call = Call.of(
            "photos", "POST", "/v1/dashboard/links", item_id=item_id, photo_ids=photo_ids
        )
        return cast(FreshLinks, await self._persist(call))

    async def dashboard_pin(self, item_id: Id, photo_id: Id | None) -> None:
        """Pin an item's cover; with None, leave the choice to Palate."""
        body = {"item_id": item_id, "photo_id": photo_id}
        await self._persist(Call("photos", "PUT", "/v1/dashboard/cover", {"json": body}))

    async def dashboard_expectations(self, item_id: Id) -> Expected:
        """`item_expectations`, by way of the photos service."""
        call = Call.of("photos", "GET", "/v1/dashboard/expectations", item_id=item_id)
        return cast(Expected, await self._persist(call))

    async def dashboard_trial(self, item_id: Id, image: bytes) -> Trial:
        """Where a photo would rank for each of an owner's groups. It is not stored."""
        form = {"data": {"item_id": item_id}, "files": {"file": image}}
        return cast(
            Trial, await self._persist(Call("photos", "POST", "/v1/dashboard/trials", form))
        )

    async def dashboard_report(self, item_id: Id, photo_id: Id, reason: str | None = None) -> None:
        """Ask staff to look at one of an item's photos."""
        fields = {"item_id": item_id, "photo_id": photo_id, "reason": reason}
        await self._persist(Call.of("photos", "POST", "/v1/dashboard/reports", **fields))

    async def dashboard_export(self, item_id: Id) -> bytes:
        """An owner's page as CSV."""
        call = Call.of("photos", "GET", "/v1/dashboard/export", item_id=item_id)
        return cast(bytes, await self._persist(replace(call, gives_bytes=True)))

    async def health(self, service: Service) -> Health:
        """Whether a service's process is alive."""
        call = Call.of(service, "GET", "/healthz")
        return cast(Health, await self._persist(call))

    async def readiness(self, service: Service) -> Readiness:
        """A service's model version and state. Raises where it cannot score."""
        call = Call.of(service, "GET", "/readyz")
        return cast(Readiness, await self._persist(call))

    async def aclose(self) -> None:
        """Close the connections."""
        for http in self._http.values():
            await http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _on_both(self, method: str, path: str, **fields: Any) -> None:
        """Tries both services even if one fails, and then raises."""
        failures = []
        for service in self._http:
            try:
                await self._persist(Call.of(service, method, path, **fields))
            except ServiceError as error:
                failures.append(error)
        if failures:
            raise failures[0]

    async def _persist(self, call: Call) -> Any:
        return await AsyncRetrying(**retry_options(self._retries))(self._attempt, call)

    async def _attempt(self, call: Call) -> Any:
        http = self._http[call.service]
        try:
            return call.read(await http.request(call.method, call.path, **call.options))
        except httpx.RequestError as error:
            raise call.unreachable(error) from error
