"""The owner's page and its routes. Calls about ratings are relayed to the criteria service."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import urljoin

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from fastapi.responses import FileResponse, RedirectResponse
from pydantic import Field

from palate import limits
from palate.answers.dashboard import AlbumPage, Expected, FreshLinks, Overview, Photographed, Trial
from palate.answers.items import Restaurants
from palate.answers.photos import Picture
from palate.errors import NotFound, Unavailable
from palate.files.inert import csv_text
from palate.items.records import read_items
from palate.web.auth.access import EDITORS, EVERYONE, caller
from palate.web.catalogue import list_restaurants
from palate.web.fields import Id, ItemId, Limit, Strict, Text, example
from palate.web.routes import v1_router
from palate_photos.api.context import PhotosContext, context_of
from palate_photos.dashboard.export import export_table
from palate_photos.dashboard.overview import album_page, overview
from palate_photos.dashboard.trials import trial
from palate_photos.ingest.moderation import pin, report
from palate_photos.serving.albums import Album, IndexedPhoto
from palate_photos.serving.answers import album_of
from palate_photos.serving.index import PhotoIndex
from palate_photos.storage.photos import read_reported_photos

STATIC = Path(__file__).parents[1] / "dashboard" / "static"


class CoverBody(Strict):
    model_config = example(item_id="place-1", photo_id="photo-1")
    item_id: Id
    photo_id: Id | None


class ReportBody(Strict):
    model_config = example(item_id="place-1", photo_id="photo-1", reason="Not our restaurant")
    item_id: Id
    photo_id: Id
    reason: Text | None = None


class LinksBody(Strict):
    model_config = example(item_id="place-1", photo_ids=["photo-1"])
    item_id: Id
    photo_ids: list[Id] = Field(max_length=limits.SCORED_IDS, fail_fast=True)


everyone, editors, pages = v1_router(EVERYONE), v1_router(EDITORS), APIRouter()


def _own_album(request: Request, item_id: str) -> tuple[PhotoIndex, Album]:
    caller(request).check_item(item_id)
    index = context_of(request).replica.current
    return index, album_of(index, item_id).owners_view


async def _album_if_any(request: Request, item_id: str) -> tuple[PhotoIndex, Album | None]:
    """The index and the owner's album, which is None if only the criteria service has the item."""
    caller(request).check_item(item_id)
    context = context_of(request)
    index = context.replica.current

    def is_rated() -> bool:
        with context.home.database.read() as connection:
            item = read_items(connection, "criteria", [item_id]).get(item_id)
        return item is not None and not item.get("hidden")

    if index.albums.get(item_id) is None and await context.waiting.run(is_rated):
        return index, None
    return _own_album(request, item_id)


def _shown_photos(request: Request, item_id: str) -> dict[str, IndexedPhoto]:
    """The photos of an item's page, by the ids that the caller knows them by."""
    _, album = _own_album(request, item_id)
    shown, is_owner = (album.photos[at] for at in album.well_rated), caller(request).is_owner
    return {photo.public_id if is_owner else photo.photo_id: photo for photo in shown}


def _stored_id(request: Request, item_id: str, photo_id: str) -> str:
    photo = _shown_photos(request, item_id).get(photo_id)
    if photo is None:
        raise NotFound(f"{item_id!r} has no photo {photo_id!r}")
    return photo.photo_id


async def _photos_of(request: Request, item_id: str) -> Overview | None:
    caller(request).check_item(item_id)
    context = context_of(request)
    index = context.replica.index
    album = index and index.visible(item_id)
    if not (index and album):
        return None
    links = context.links(request, index)
    return await context.computing.run(overview, index, links, album.owners_view)


async def _reported_ids(request: Request, item_id: str) -> list[str]:
    """The ids of the page's reported photos. Who reported one, when and why are for staff alone."""
    context, shown = context_of(request), _shown_photos(request, item_id)

    def read() -> set[str]:
        with context.home.database.read() as connection:
            return {photo.photo_id for photo in read_reported_photos(connection)}

    with suppress(Unavailable):  # the photos show without the database, unmarked
        reported = await context.waiting.run(read)
        return sorted(name for name, photo in shown.items() if photo.photo_id in reported)
    return []


async def _album_page(request: Request, item_id: str, offset: int, limit: int) -> AlbumPage:
    context, (index, album) = context_of(request), _own_album(request, item_id)
    links = context.links(request, index)
    return await context.computing.run(album_page, index, links, album, offset, limit)


async def _expectations_of(request: Request, item_id: str) -> Expected:
    caller(request).check_item(item_id)
    context = context_of(request)
    try:
        found = await context.criteria.get(request, "/v1/item-expectations", item_id=item_id)
    except Unavailable:
        return Expected(expectations=None, service_down=not await _has_no_criteria_model(context))
    return Expected(expectations=found, service_down=False)


async def _has_no_criteria_model(context: PhotosContext) -> bool:
    """Whether no criteria model is published, so that asking again would bring no ratings."""
    with suppress(Unavailable):
        return not await context.waiting.run(context.home.releases("criteria").numbers)
    return False


@everyone.get("/dashboard/restaurants")
async def dashboard_restaurants(request: Request) -> Restaurants:
    """The key's restaurants that either service knows, by name. They share one database."""
    listed = await list_restaurants(context_of(request), caller(request), ["criteria", "photos"])
    listed["items"].sort(key=lambda item: item["name"] or item["item_id"])
    return listed


@everyone.get("/dashboard/photos")
async def dashboard_photos(request: Request, item_id: ItemId) -> Photographed:
    """A cover, a gallery, what guests notice, and the best photos for each group and audience."""
    photos, index = await _photos_of(request, item_id), context_of(request).replica.index
    return Photographed(
        overview=photos,
        reported=await _reported_ids(request, item_id) if photos else [],
        takes_trials=bool(index and index.schema.space.has_images),
    )


@everyone.get("/dashboard/album")
async def dashboard_album(
    request: Request, item_id: ItemId, offset: Annotated[int, Query(ge=0)] = 0, limit: Limit = 24
) -> AlbumPage:
    """Every photo that an owner may see, a page at a time."""
    return await _album_page(request, item_id, offset, limit)


@everyone.post("/dashboard/links")
async def dashboard_links(request: Request, body: LinksBody) -> FreshLinks:
    """New links, for a page that has been open for longer than its own last."""
    context, shown = context_of(request), _shown_photos(request, body.item_id)
    links = context.links(request, context.replica.current)
    urls = {name: links.picture(shown[name])["url"] for name in body.photo_ids if name in shown}
    return FreshLinks(urls={name: url for name, url in urls.items() if url})


@everyone.get("/dashboard/expectations")
async def dashboard_expectations(request: Request, item_id: ItemId) -> Expected:
    """The criteria service's `/v1/item-expectations`."""
    return await _expectations_of(request, item_id)


@everyone.post("/dashboard/trials")
async def dashboard_trial(
    request: Request, file: UploadFile, item_id: Annotated[ItemId, Form()]
) -> Trial:
    """What a photo shows, and where it would rank for each group. It is not stored."""
    context, (index, album) = context_of(request), await _album_if_any(request, item_id)
    upload = await context.process(file)
    return await context.computing.run(trial, index, context.home.store, album, upload)


@editors.put("/dashboard/cover", status_code=204)
async def dashboard_pin(request: Request, body: CoverBody) -> None:
    """Pin one of the item's photos as its cover; with null, leave the choice to Palate."""
    _own_album(request, body.item_id)
    photo_id = body.photo_id and _stored_id(request, body.item_id, body.photo_id)
    await context_of(request).write(request, partial(pin, item_id=body.item_id, photo_id=photo_id))


@editors.post("/dashboard/reports", status_code=204)
async def dashboard_report(request: Request, body: ReportBody) -> None:
    """Ask staff to look at a photo. It stays in service until they hide it."""
    photo_id = _stored_id(request, body.item_id, body.photo_id)
    await context_of(request).write(request, partial(report, photo_id=photo_id, reason=body.reason))


@everyone.get(
    "/dashboard/export",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
async def dashboard_export(request: Request, item_id: ItemId) -> Response:
    """The page as CSV. Where the ratings are unavailable, a row and a header say so."""
    photos, expected = await _photos_of(request, item_id), await _expectations_of(request, item_id)
    if not photos and expected["service_down"]:
        raise Unavailable("ratings are unavailable at the moment, and there are no photos")
    if not (photos or expected["expectations"]):
        raise NotFound(f"there is nothing to export for {item_id!r}")
    album, reported = list[Picture](), list[str]()
    if photos:
        album = (await _album_page(request, item_id, 0, photos["photo_count"]))["photos"]
        reported = await _reported_ids(request, item_id)
    table = export_table(item_id, photos, album, reported, expected)
    text = await context_of(request).computing.run(csv_text, table)
    headers = {"Content-Disposition": 'attachment; filename="palate.csv"'}
    if expected["service_down"]:
        headers["Palate-Missing"] = "ratings"
    # The byte-order mark makes Excel read UTF-8.
    return Response(text.encode("utf-8-sig"), headers=headers, media_type="text/csv")


@pages.get("/dashboard", include_in_schema=False)
async def page(request: Request) -> Response:
    # A source with a path would allow that one address alone.
    images = urljoin(context_of(request).settings.public_url or "", "/").rstrip("/")
    policy = f"default-src 'self'; img-src 'self' blob: data: {images}; frame-ancestors 'none'"
    return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": policy})


@pages.get("/dashboard/", include_in_schema=False)
async def page_with_slash() -> Response:
    # Relative, so that it holds behind a proxy's prefix.
    return RedirectResponse("../dashboard")
