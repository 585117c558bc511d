"""Routes that upload, read back and delete."""

from functools import partial
from typing import Annotated

from fastapi import Form, Request, UploadFile
from pydantic import Field, FiniteFloat

from palate.answers.photos import Uploaded, UserPhotos
from palate.web.auth.access import WRITERS
from palate.web.catalogue import QueryIds, named_ids
from palate.web.fields import Id, ItemId, ListedIds, Strict, Text, TextId, UserId, example
from palate.web.routes import v1_router
from palate_photos.api.context import context_of
from palate_photos.ingest.uploads import store_upload
from palate_photos.storage.contents import images_stored
from palate_photos.storage.photo import Photo


class PhotoIds(Strict):
    model_config = example(photo_ids=["example"])
    photo_id: Id | None = None
    photo_ids: ListedIds = Field(default_factory=list)


writers = v1_router(WRITERS)


@writers.post("/photos", status_code=201)
async def upload(
    request: Request,
    file: UploadFile,
    user_id: Annotated[TextId, Form(examples=["example"])],
    item_id: Annotated[ItemId, Form()],
    photo_id: Annotated[TextId | None, Form(examples=[""])] = None,
    rating: Annotated[FiniteFloat | None, Form(examples=[5])] = None,
    credit: Annotated[Text | None, Form(examples=["A guest"])] = None,
    hidden: Annotated[bool, Form(description="Keep it out until staff show it")] = False,
) -> Uploaded:
    """Store a photo. The same user, item and bytes give the same id."""
    context = context_of(request)
    upload = await context.process(file)
    if rating is not None:
        upload.schema.scale.check(rating, "rating")
    identity = photo_id or "", user_id, item_id, upload.digest
    photo = Photo(*identity, rating=rating, credit=credit, hidden=hidden)
    images = images_stored(context.home, {upload.digest: upload.extracted})
    store = partial(store_upload, photo=photo, upload=upload)
    return Uploaded(photo_id=await context.write_upload(request, store, images))


@writers.get("/users")
async def read_user(request: Request, user_id: UserId) -> UserPhotos:
    """All of a user's photos."""
    context = context_of(request)
    return await context.waiting.run(context.records(request).of_user, user_id)


@writers.delete("/photos", status_code=204)
async def remove_photos(
    request: Request, photo_id: QueryIds = None, body: PhotoIds | None = None
) -> None:
    """Delete photos, with their images and features."""
    await context_of(request).delete(request, "photo", named_ids("photo_id", photo_id, body))
