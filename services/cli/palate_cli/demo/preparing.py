"""Importing and training for the demo, and finding something worth showing."""

from collections import Counter
from dataclasses import dataclass, replace

from palate.database.connection import Service
from palate.home import Home
from palate.items.importing import import_items
from palate.progress import say
from palate.registry.freshness import is_current
from palate.registry.releases import Releases
from palate_cli.demo.town import Files
from palate_cli.output import validation_of
from palate_criteria.ingest.event_import import import_events
from palate_criteria.ingest.importing import import_ratings
from palate_criteria.ingest.rating_file import RatingOptions
from palate_criteria.storage import codec as criteria_codec
from palate_criteria.storage.events import read_events
from palate_criteria.storage.ratings import read_ratings
from palate_criteria.storage.schema import STARS_ALONE, Schema, read_schema
from palate_criteria.training import publish as criteria_training
from palate_criteria.training.fit import TrainOptions
from palate_photos.ingest.importing import PhotoOptions, import_photos
from palate_photos.storage import codec as photos_codec
from palate_photos.storage.photos import read_photos
from palate_photos.storage.photos import read_schema as read_photo_schema

_FORMATS = {"criteria": criteria_codec.FORMAT, "photos": photos_codec.FORMAT}
_DINERS, _OWNED = 200, 3
_ONLY_RATINGS, _ONLY_EVENTS = {"overall"}, {"type", "event_id"}
_EITHER = {"user_id", "item_id", "date"}


@dataclass(frozen=True)
class Showcase:
    user_ids: list[str]
    item_ids: list[str]
    schema: Schema | None
    has_photos: bool


def prepare(home: Home, files: Files, ratings: RatingOptions, photos: PhotoOptions) -> None:
    """Import all the files, so that bad ones fail early, then train each outdated model."""
    columns = ratings.read.columns
    if files.ratings:
        own = {role: name for role, name in columns.items() if role in _ONLY_RATINGS | _EITHER}
        options = replace(ratings, read=replace(ratings.read, columns=own))
        say(f"Importing {files.ratings}")
        say(str(import_ratings(home.database, files.ratings, options)))
    if files.events:
        own = {role: name for role, name in columns.items() if role in _ONLY_EVENTS | _EITHER}
        say(f"Importing {files.events}")
        say(str(import_events(home.database, files.events, replace(ratings.read, columns=own))))
    if files.photos:
        own = {
            role: name for role, name in columns.items() if role not in _ONLY_RATINGS | _ONLY_EVENTS
        }
        photos = replace(photos, read=replace(photos.read, columns=own))
        say(f"Importing {files.photos}")
        say(str(import_photos(home, files.photos, photos)))
    given: dict[Service, object] = {
        "criteria": files.ratings or files.events,
        "photos": files.photos,
    }
    for service in filter(given.get, given):
        if files.items:
            import_items(
                home.database, service, files.items, replace(ratings.read, columns={}, not_rated=())
            )
    for service in filter(given.get, given):
        if is_current(home, service, _FORMATS[service]):
            say(f"Nothing has changed, so the {service} model is not trained again.")
        else:
            _train(home, service)


def _train(home: Home, service: Service) -> None:
    if service == "criteria":
        manifest = criteria_training.train(home, TrainOptions(), force=True)
    else:
        from palate_photos.training import publish

        manifest = publish.train(home, publish.TrainOptions(), force=True)
    Releases(home.store, service).prune(keep=1)
    say(f"Published the {service} model (validation: {validation_of(manifest)})")


def showcase(home: Home) -> Showcase:
    """Choose the diners and the owner's items that the demo shows.

    Diners with photos come first. The items are those with the most photos that an owner may see.
    """
    with home.database.read() as connection:
        photos = list(read_photos(connection))
        pairs = [row[:2] for row in read_ratings(connection)]
        pairs = pairs or [row[:2] for row in read_events(connection)]
        schema, photo_schema = read_schema(connection), read_photo_schema(connection)
    photographed = Counter(photo.user_id for photo in photos)
    visits = Counter(user_id for user_id, _ in pairs)
    users = sorted(
        visits or photographed, key=lambda u: (-min(photographed[u], 3), abs(visits[u] - 7), u)
    )
    liked_from = photo_schema.scale.liked_from if photo_schema else 0
    shown = Counter(p.item_id for p in photos if p.rating is None or p.rating >= liked_from)
    rated = Counter(item_id for _, item_id in pairs)
    owned = [item_id for item_id, _ in shown.most_common(_OWNED)]
    # Ratings and photos from separate files may share no item.
    if not rated.keys() & owned:
        owned += [item_id for item_id, _ in rated.most_common(_OWNED)]
    return Showcase(
        users[:_DINERS], owned, schema or (STARS_ALONE if pairs else None), bool(photos)
    )
