"""The route behind every `url`."""

import time
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import AfterValidator, Field

from palate.errors import NotFound
from palate.web.fields import Id, Text
from palate_photos.api.context import context_of
from palate_photos.serving.links import IMAGE_PATH
from palate_photos.storage.contents import read_image
from palate_photos.vision.images import WIDTHS


def _checked(width: int) -> int:
    if width not in WIDTHS:
        raise ValueError(f"must be one of {', '.join(map(str, WIDTHS))}")
    return width


Width = (
    Annotated[int, AfterValidator(_checked), Field(json_schema_extra={"enum": [*WIDTHS]})] | None
)

router = APIRouter()


# Nobody builds such a request: they follow a link.
@router.get(IMAGE_PATH, include_in_schema=False)
async def image(
    request: Request,
    photo_id: Id,
    expires: Annotated[int, Query(ge=0, le=2**40)],
    signature: Text,
    item_id: Text = "",
    width: Width = None,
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
    headers = {
        "ETag": f'"{photo_id}-{width or "whole"}"',
        "Cache-Control": _cache_control(context.settings.image_cache_seconds, expires),
    }
    # A proxy may weaken the tag, or ask about several.
    if headers["ETag"] in (if_none_match or ""):
        return Response(status_code=304, headers=headers)
    content = await context.waiting.run(read_image, context.home.store, photo.digest, width)
    return Response(content, headers=headers, media_type="image/jpeg")


def _cache_control(allowed_seconds: int, expires: int) -> str:
    if not allowed_seconds:
        # A browser may keep the image but must ask each time, so a deletion shows at once.
        return "private, no-cache"
    link_seconds = max(0, int(expires - time.time()))
    return f"public, max-age={min(allowed_seconds, link_seconds)}"
