"""Small generated inputs, and quick ways to store and publish them."""

import hashlib
import io
from dataclasses import replace
from random import Random

import numpy as np
import orjson
import polars as pl
import pytest
from sqlalchemy import text

from harness.public_data import DATA
from palate.files.columns import ReadOptions
from palate_cli.demo.drawing import draw_photo
from palate_criteria.data.feedback import Feedback
from palate_criteria.data.places import Places
from palate_criteria.ingest.event_import import import_events
from palate_criteria.ingest.importing import import_ratings
from palate_criteria.ingest.rating_file import RatingOptions
from palate_criteria.storage.ratings import read_ratings
from palate_criteria.training import publish
from palate_criteria.training.fit import TrainOptions
from palate_photos.storage.photos import read_photos

needs_public_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are absent")


def encoded(image, form="JPEG", **options):
    content = io.BytesIO()
    image.save(content, form, **options)
    return content.getvalue()


def drawing(seed, subject=0, light=0, form="JPEG"):
    random = Random(seed)
    return encoded(draw_photo(subject, light, random.random(), random), form)


def write_vectors(path, photos, **columns):
    frame = {
        "photo_id": [f"p{row}" for row in range(len(photos))],
        "user_id": [f"u{user}" for user in photos.users],
        "item_id": [f"i{item}" for item in photos.items],
        "features": photos.features,
    }
    pl.DataFrame(frame | columns).write_parquet(path)
    return path


def import_text(installation, content, **options):
    path = installation.write("ratings.csv", content)
    return import_ratings(installation.home.database, path, RatingOptions(**options))


def import_events_text(installation, content, restore_deleted=False):
    path = installation.write("events.csv", content)
    return import_events(installation.home.database, path, ReadOptions(), restore_deleted)


def without_places(ratings):
    """What `fit` and `cross_validate` take first."""
    return Feedback.of_ratings(ratings), Places.blank(ratings.item_count)


def train_criteria(installation):
    return publish.train(installation.home, TrainOptions(), force=True).version


def stored_ratings(installation):
    with installation.home.database.read() as connection:
        return {
            rating[:2]: np.frombuffer(rating.scores, "<f4").tolist()
            for rating in read_ratings(connection)
        }


def stored_photos(installation):
    with installation.home.database.read() as connection:
        return {photo.photo_id: photo for photo in read_photos(connection)}


def plain_hash(value):
    """The hash that anyone who holds the database can compute for a guess."""
    digest = hashlib.blake2b(orjson.dumps(value), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


def unkeyed_id(photo):
    """The default id that revision 0001 stored."""
    identity = [photo.user_id, photo.item_id, photo.digest]
    return hashlib.sha256(orjson.dumps(identity)).hexdigest()[:20]


def stored_hashes(installation):
    with installation.home.database.read() as connection:
        rows = connection.execute(text("SELECT subject_hash, content_hash FROM receipts"))
        return {value for row in rows for value in row}


def republish(installation, service, change=lambda arrays: {}):
    """The current version again, with some arrays changed: a publish without the training."""
    releases = installation.home.releases(service)
    artifact = releases.load(next(releases.lineage()).version)
    arrays = {**artifact.arrays, **change(artifact.arrays)}
    return releases.publish(replace(artifact, arrays=arrays)).version
