"""Whether guests will see a diner's photo, and if not, why."""

from typing import Literal

from palate import AsyncClient, limits
from palate.answers.photos import Flaw, StoredPhoto

Withheld = Flaw | Literal["hidden", "low_rated", "menu", "people", "other", "outshone"]

# A ranking leaves out the asker's own photos, so it is asked for someone who has none.
_ANYONE = "logged-out visitor"


async def why_withheld(client: AsyncClient, photo_id: str) -> Withheld | None:
    """Why guests will not see the photo, or None if they may.

    The service decides whether it is shown; the photo's labels only explain the decision.
    """
    photo = await client.photo(photo_id)
    if photo["hidden"]:
        return "hidden"
    if await _is_ranked(client, photo, skip_unfit=True):
        return None
    if photo["flaw"]:
        return photo["flaw"]
    if not await _is_ranked(client, photo, skip_unfit=False):
        return "low_rated"
    match photo["subject"]:
        case "menu" | "people" | "other" as subject:
            return subject
    return "outshone"


async def _is_ranked(client: AsyncClient, photo: StoredPhoto, skip_unfit: bool) -> bool:
    for offset in range(0, limits.OFFSET + 1, limits.RESULTS):
        ranking = await client.ranking(
            _ANYONE,
            photo["item_id"],
            limit=limits.RESULTS,
            offset=offset,
            skip_unfit=skip_unfit,
            skip_low_rated=True,
        )
        photo_ids = [ranked["photo_id"] for ranked in ranking["photos"]]
        if photo["photo_id"] in photo_ids:
            return True
        if len(photo_ids) < limits.RESULTS:
            break
    return False
