"""All that the owner's page shows, as one table."""

from collections.abc import Iterable, Iterator
from typing import Any

from palate.answers.criteria import ItemExpectations, Standing
from palate.answers.dashboard import Expected, Overview
from palate.answers.photos import Picture

Row = dict[str, Any]

_COLUMNS = (
    *("restaurant", "topic", "people", "rank", "photo_id", "credit", "predicted", "expected"),
    *("gap", "margin", "trend", "peer_rating", "ahead_of"),
    *("subject", "appeal", "flaw", "photos", "share", "peer_share", "note"),
)
_DECIMALS = 2


def export_table(
    item_id: str, photos: Overview | None, album: list[Picture], expected: Expected
) -> Iterator[list[Any]]:
    ratings = expected["expectations"]
    name = (photos and photos["name"]) or (ratings and ratings["name"]) or item_id
    rows = list(_photo_rows(photos, album)) if photos else []
    if ratings:
        rows += _rating_rows(ratings)
    if expected["service_down"]:
        note = "Ratings were unavailable, so this file has none. Export again later."
        rows.append({"topic": "Advice", "note": note})
    yield list(_COLUMNS)
    for row in rows:
        cells = map(({"restaurant": name} | row).get, _COLUMNS)
        yield [round(cell, _DECIMALS) if isinstance(cell, float) else cell for cell in cells]


def _photo_rows(photos: Overview, album: list[Picture]) -> Iterator[Row]:
    if cover := photos["cover"]:
        chooser = "Your choice" if photos["cover_is_pinned"] else "Our pick"
        yield from _ranked("Cover", [cover], note=chooser)
    yield from _ranked("Gallery", photos["gallery"])
    for view in photos["groups"] + photos["audiences"]:
        yield from _ranked(view["label"], view["photos"], people=view["size"])
        if view["size"] and not view["photos"]:
            yield {"topic": view["label"], "people": view["size"], "note": "No photo for them yet"}
    for share in photos["subjects"]:
        peers = photos["peers_are"] and f"Peers are {photos['peers_are']}"
        yield {"topic": "What photos show", **share, "note": peers}
    notes = [*photos["findings"], *photos["missing"]]
    if sides := photos["contrast"]:
        notes.append(sides["text"])
        yield from _ranked("Speaks most to guests who liked you", sides["likers"])
        yield from _ranked("Speaks most to guests who did not", sides["dislikers"])
    yield from ({"topic": "What guests notice", "note": note} for note in notes)
    yield from _ranked("All photos", album)


def _ranked(topic: str, pictures: Iterable[Picture], **cells: Any) -> Iterator[Row]:
    for rank, picture in enumerate(pictures, 1):
        yield {"topic": topic, "rank": rank, **picture, **cells}


def _rating_rows(ratings: ItemExpectations) -> Iterator[Row]:
    yield {
        "topic": "Advice",
        "people": ratings["ratings"] or None,
        "note": ratings["advice"]["text"],
    }
    note = "Predicted is the mean rating, from {:g} to {:g}".format(*ratings["scale"])
    if ratings["peers_are"]:
        note += f". Peers are {ratings['peers']} {ratings['peers_are']}"
    standings: dict[str, Standing | None] = {"Overall": ratings["overall"]}
    standings |= {criterion["criterion"]: criterion for criterion in ratings["criteria"]}
    for topic, standing in standings.items():
        if standing:
            yield {"topic": topic, "people": standing["ratings"], **standing, "note": note}
    for criterion in ratings["unrated"]:
        yield {"topic": criterion, "note": "Too few ratings to say"}
