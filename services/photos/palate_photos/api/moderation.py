"""Routes for staff: a photo's fields, hiding and correcting it, and owners' reports."""

from functools import partial
from typing import Annotated, Any

from fastapi import Request, Response
from pydantic import Field, StrictBool

from palate.answers.photos import Flaw, HiddenPhotos, Reports, StoredPhoto, Subject
from palate.database.keys import Role
from palate.web.auth.access import READERS, WRITERS, caller
from palate.web.catalogue import QueryIds, named_ids
from palate.web.fields import Id, Number, Strict, Text, TextId, example
from palate.web.routes import v1_router
from palate_photos.api.context import context_of
from palate_photos.api.images import Width
from palate_photos.api.writing import PhotoIds
from palate_photos.ingest.moderation import dismiss_reports, moderate, served_digests

PhotoId = Annotated[TextId, Field(json_schema_extra={"example": "photo-1"})]


_JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}


class PhotoChanges(Strict):
    model_config = example(photo_id="photo-1", hidden=False)
    photo_id: Id
    hidden: StrictBool | None = None
    rating: Number | None = None
    credit: Text | None = None
    subject: Subject | None = None
    flaw: Flaw | None = None


readers, writers = v1_router(READERS), v1_router(WRITERS)


@readers.get("/photos")
async def read_photo(request: Request, photo_id: PhotoId) -> StoredPhoto:
    """One photo's fields. Only a write key finds one that is hidden."""
    context, is_staff = context_of(request), caller(request).role is Role.WRITE
    return await context.waiting.run(context.records(request).photo, photo_id, is_staff)


@writers.patch("/photos")
async def change_photo(request: Request, body: PhotoChanges) -> StoredPhoto:
    """Hide a photo or show it again; correct its rating, credit, subject or flaw.

    Null clears a rating, credit or flaw, and gives the subject back to the model.
    """
    context = context_of(request)
    given = body.model_dump(exclude_unset=True, exclude={"photo_id", "hidden"})
    if "flaw" in given:
        given["flaw"] = body.flaw or "sound"
    served: list[str] = []
    if body.hidden is not None:
        served = await context.waiting.run(served_digests, context.home, body.photo_id)
    change = partial(
        moderate, photo_id=body.photo_id, hidden=body.hidden, given=given, served=served
    )
    await context.write(request, change)
    return await context.waiting.run(context.records(request).photo, body.photo_id, True)


@writers.get("/photos/image", response_class=Response, responses=_JPEG)
async def read_photo_image(request: Request, photo_id: PhotoId, width: Width = None) -> Response:
    """A photo's image, even a hidden one's, for staff to judge."""
    context = context_of(request)
    content = await context.waiting.run(context.records(request).image, photo_id, width)
    return Response(content, headers={"Cache-Control": "no-store"}, media_type="image/jpeg")


@writers.get("/photos/hidden")
async def list_hidden_photos(request: Request) -> HiddenPhotos:
    """The hidden photos, the latest change first."""
    context = context_of(request)
    return await context.waiting.run(context.records(request).hidden)


@writers.get("/reports")
async def list_reports(request: Request) -> Reports:
    """The photos that owners have reported, for staff to hide or dismiss."""
    context = context_of(request)
    return await context.waiting.run(context.records(request).reports)


@writers.delete("/reports", status_code=204)
async def remove_reports(
    request: Request, photo_id: QueryIds = None, body: PhotoIds | None = None
) -> None:
    """Dismiss the reports of these photos, which stay as they are."""
    photo_ids = named_ids("photo_id", photo_id, body)
    await context_of(request).write(request, partial(dismiss_reports, photo_ids=photo_ids))
