"""The owner's page and its routes. Calls about ratings are relayed to the criteria service."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import FileResponse

from palate import limits
from palate.answers.dashboard import Expected, Overview, Photographed, Trial
from palate.answers.items import Restaurant, Restaurants
from palate.errors import NotFound, Unavailable
from palate.files.export import csv_text
from palate.web.access import EDITORS, EVERYONE, caller
from palate.web.catalogue import list_restaurants
from palate.web.fields import Id, ItemId, Strict, Text, example
from palate.web.routes import v1_router
from palate_photos.api.context import context_of
from palate_photos.dashboard.overview import export_rows, overview, trial
from palate_photos.ingest.moderation import report
from palate_photos.serving.answers import album_of

STATIC = Path(__file__).parents[1] / "dashboard" / "static"


class ReportBody(Strict):
    model_config = example(item_id="place-1", photo_id="photo-1", reason="Not our restaurant")
    item_id: Id
    photo_id: Id
    reason: Text | None = None


everyone, editors, pages = v1_router(EVERYONE), v1_router(EDITORS), APIRouter()


def _stored_id(request: Request, item_id: str, photo_id: str) -> str:
    """Of one of the item's photos, which an owner names by its public id."""
    key, index = caller(request), context_of(request).replica.current
    key.check_item(item_id)
    album = album_of(index, item_id)
    photo = (index.by_public_id(album) if key.is_owner else index.photos).get(photo_id)
    if photo is None or photo.item_id != item_id:
        raise NotFound(f"{item_id!r} has no photo {photo_id!r}")
    return photo.photo_id


async def _photos_of(request: Request, item_id: str, **options: int) -> Overview | None:
    caller(request).check_item(item_id)
    context = context_of(request)
    index = context.replica.index
    album = index and index.visible(item_id)
    if not (index and album):
        return None
    links = context.links(request, index)
    return await context.computing.run(overview, index, links, album, **options)


async def _expectations_of(request: Request, item_id: str) -> Expected:
    caller(request).check_item(item_id)
    criteria = context_of(request).criteria
    try:
        found = await criteria.get(request, "/v1/item-expectations", item_id=item_id)
    except Unavailable:
        return Expected(expectations=None, service_down=True)
    return Expected(expectations=found, service_down=False)


@everyone.get("/dashboard/restaurants")
async def dashboard_restaurants(
    request: Request,
) -> Restaurants:
    """The key's restaurants, named from either service."""
    context = context_of(request)
    lists = [await list_restaurants(context, caller(request))]
    with suppress(Unavailable):
        lists.insert(0, await context.criteria.get(request, "/v1/items") or Restaurants(items=[]))
    merged: dict[str, Restaurant] = {}
    for item in (item for listed in lists for item in listed["items"]):
        if item["name"] or item["item_id"] not in merged:
            merged[item["item_id"]] = item
    return Restaurants(items=sorted(merged.values(), key=lambda i: i["name"] or i["item_id"]))


@everyone.get("/dashboard/photos")
async def dashboard_photos(request: Request, item_id: ItemId) -> Photographed:
    """A cover, a gallery, and the ranking for each group and audience."""
    return Photographed(overview=await _photos_of(request, item_id))


@everyone.get("/dashboard/expectations")
async def dashboard_expectations(request: Request, item_id: ItemId) -> Expected:
    """The criteria service's `/v1/item-expectations`."""
    return await _expectations_of(request, item_id)


@everyone.post("/dashboard/trials")
async def dashboard_trial(
    request: Request, file: UploadFile, item_id: Annotated[ItemId, Form()]
) -> Trial:
    """Where a photo would rank for each group. It is not stored."""
    caller(request).check_item(item_id)
    context = context_of(request)
    index = context.replica.current
    album = album_of(index, item_id)
    upload = await context.process(file)
    return await context.computing.run(trial, index, album, upload.extracted.vector)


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
    """The page as CSV."""
    photos = await _photos_of(request, item_id, shown=limits.RESULTS)
    expectations = (await _expectations_of(request, item_id))["expectations"]
    if not (photos or expectations):
        raise NotFound(f"there is nothing to export for {item_id!r}")
    # The byte-order mark makes Excel read UTF-8.
    content = csv_text(export_rows(photos, expectations)).encode("utf-8-sig")
    headers = {"Content-Disposition": 'attachment; filename="palate.csv"'}
    return Response(content, headers=headers, media_type="text/csv")


@pages.get("/dashboard", include_in_schema=False)
async def page(
    request: Request,
) -> Response:
    images = context_of(request).settings.public_url or ""
    policy = f"default-src 'self'; img-src 'self' blob: data: {images}; frame-ancestors 'none'"
    return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": policy})
