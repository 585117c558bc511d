"""The route behind every `url`."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response

from palate.errors import NotFound
from palate.registry.store import image_key
from palate.web.fields import Id, Text
from palate_photos.api.context import context_of
from palate_photos.serving.links import IMAGE_PATH

router = APIRouter()


# Nobody builds such a request: they follow a link.
@router.get(IMAGE_PATH, include_in_schema=False)
async def image(
    request: Request,
    photo_id: Id,
    expires: Annotated[int, Query(ge=0, le=2**40)],
    signature: Text,
    item_id: Text = "",
    if_none_match: Annotated[str | None, Header()] = None,
) -> Response:
    """An upright, web-sized JPEG with no metadata. Take the link from an answer's `url`."""
    context = context_of(request)
    index = context.replica.current
    index.signer.check(photo_id, expires, signature)
    context.check_fresh()
    album = index.visible(item_id)
    photo = index.by_public_id(album).get(photo_id) if album else None
    if photo is None:
        raise NotFound("the photo has been removed")
    # A browser may keep the image but must ask each time, so a deletion shows at once.
    headers = {"ETag": f'"{photo_id}"', "Cache-Control": "private, no-cache"}
    if if_none_match == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    content = await context.waiting.run(context.home.store.get, image_key(photo.digest))
    return Response(content, headers=headers, media_type="image/jpeg")
