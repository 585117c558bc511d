"""All that the owner's page shows, as one table."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from palate.answers.criteria import ItemExpectations, Standing
from palate.answers.dashboard import Expected, Overview
from palate.answers.photos import Picture
from palate_photos.dashboard.wording import FLAW_WORDS, SUBJECT_WORDS

Row = dict[str, Any]

# By the field of the API that fills each column.
_HEADERS = {
    "restaurant": "Restaurant",
    "topic": "Topic",
    "people": "People",
    "rank": "Rank",
    "photo_id": "Photo reference",
    "credit": "Photo by",
    "predicted": "Your average rating",
    "expected": "Your diners expect",
    "gap": "Clear gap",
    "margin": "Margin of error",
    "trend": "Change in latest ratings",
    "peer_rating": "Typical rival's rating",
    "ahead_of": "Share of rivals below you",
    "subject": "Photo shows",
    "appeal": "Appeal (0 to 1)",
    "flaw": "Flaw",
    "photos": "Number of photos",
    "share": "Share of your photos",
    "peer_share": "Share of rivals' photos",
    "note": "Note",
}
_CELL_WORDS: dict[str, Mapping[Any, str]] = {"subject": SUBJECT_WORDS, "flaw": FLAW_WORDS}
_DECIMALS = 2


def export_table(
    item_id: str,
    photos: Overview | None,
    album: list[Picture],
    reported: Collection[str],
    expected: Expected,
) -> Iterator[list[Any]]:
    ratings = expected["expectations"]
    name = (photos and photos["name"]) or (ratings and ratings["name"]) or item_id
    rows = list(_photo_rows(photos, album, reported)) if photos else []
    if ratings:
        rows += _rating_rows(ratings)
    if expected["service_down"]:
        note = "Ratings were unavailable, so this file has none. Export again later."
        rows.append({"topic": "Advice", "note": note})
    yield list(_HEADERS.values())
    for row in rows:
        fields = {"restaurant": name} | row
        yield [_cell(field, fields.get(field)) for field in _HEADERS]


def _cell(field: str, value: Any) -> Any:
    if value and field in _CELL_WORDS:
        return _CELL_WORDS[field][value].capitalize()
    return round(value, _DECIMALS) if isinstance(value, float) else value


def _photo_rows(photos: Overview, album: list[Picture], reported: Collection[str]) -> Iterator[Row]:
    if cover := photos["cover"]:
        chooser = "Your choice" if photos["cover_is_pinned"] else "Our pick"
        yield from _ranked("Cover", [cover], note=chooser)
    yield from _ranked("Gallery", photos["gallery"])
    for view in photos["groups"] + photos["audiences"]:
        yield from _ranked(view["label"], view["photos"], people=view["size"])
        if view["size"] and not view["photos"]:
            yield {"topic": view["label"], "people": view["size"], "note": "No photo for them yet"}
    for share in photos["subjects"]:
        peers = photos["peers_are"] and f"Your rivals are {photos['peers_are']}"
        yield {"topic": "What photos show", **share, "note": peers}
    notes = [*photos["findings"], photos["why_no_findings"], *photos["missing"]]
    if sides := photos["contrast"]:
        notes.append(sides["text"])
        yield from _ranked("Speaks most to guests who liked you", sides["likers"])
        yield from _ranked("Speaks most to guests who did not", sides["dislikers"])
    yield from ({"topic": "What guests notice", "note": note} for note in notes if note)
    for row in _ranked("All photos", album):
        yield row | {"note": "Reported to staff" if row["photo_id"] in reported else None}


def _ranked(topic: str, pictures: Iterable[Picture], **cells: Any) -> Iterator[Row]:
    for rank, picture in enumerate(pictures, 1):
        yield {"topic": topic, "rank": rank, **picture, **cells}


def _rating_rows(ratings: ItemExpectations) -> Iterator[Row]:
    yield {
        "topic": "Advice",
        "people": ratings["ratings"] or None,
        "note": ratings["advice"]["text"],
    }
    note = "Ratings run from {:g} to {:g}".format(*ratings["scale"])
    if ratings["peers_are"]:
        note += f". Your rivals are {ratings['peers']} {ratings['peers_are']}"
    standings: dict[str, Standing | None] = {"Overall": ratings["overall"]}
    standings |= {criterion["label"]: criterion for criterion in ratings["criteria"]}
    for topic, standing in standings.items():
        if standing:
            yield {"topic": topic, "people": standing["ratings"], **standing, "note": note}
    for criterion in ratings["unrated"]:
        yield {"topic": criterion.replace("_", " ").capitalize(), "note": "Too few ratings to say"}
