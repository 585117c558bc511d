"""Photos that arrive over HTTP."""

import threading
import time
from dataclasses import dataclass

from palate.arrays import Floats
from palate.database.connection import Write
from palate.errors import BadInput, Conflict, Unavailable
from palate.home import Home
from palate_photos.ingest.arrivals import store_arrivals
from palate_photos.ingest.moderation import correct
from palate_photos.models.labeller import Labeller
from palate_photos.storage.contents import digest_of, read_backbone, store_vectors
from palate_photos.storage.identifiers import default_ids
from palate_photos.storage.photo import Photo
from palate_photos.storage.photos import Schema, read_photos, read_schema
from palate_photos.storage.teacher_scores import read_teacher, store_scores
from palate_photos.vision.extractor import Extracted, Extractor
from palate_photos.vision.images import decode
from palate_photos.vision.teacher import Teacher


@dataclass(frozen=True)
class ProcessedUpload:
    """An upload's digest, features and web image, ready to store.

    `scores` are the teacher's, for a photo that the served labeller cannot judge.
    """

    schema: Schema
    digest: str
    extracted: Extracted
    scores: Floats | None


class UploadProcessor:
    """Turns an upload into features. Each network is fetched when it is first needed."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._loaded: tuple[Schema, Extractor] | None = None
        self._teacher: Teacher | None = None
        self._loading = threading.Lock()

    def process(self, content: bytes, labeller: Labeller | None) -> ProcessedUpload:
        image = decode(content)
        with self._loading:
            schema, extractor = self._loaded = self._loaded or self._load()
        (extracted,), scores = extractor.extract([image]), None
        if labeller and labeller.needs_teacher(extracted.vector[None])[0]:
            with self._loading:
                teacher = self._teacher = self._teacher or read_teacher(self._home)
            scores = teacher(image) if teacher else None
        return ProcessedUpload(schema, digest_of(schema.space, content), extracted, scores)

    def _load(self) -> tuple[Schema, Extractor]:
        with self._home.database.read() as connection:
            schema = read_schema(connection)
        if schema is None:
            raise Unavailable("there is no backbone yet; run `palate photos import FILE` first")
        if not schema.space.has_images:
            raise BadInput(f"the photos were imported as {schema.space}, so no image can join them")
        graph = read_backbone(self._home.store, schema.space)
        return schema, Extractor(schema.space, graph, self._home.settings.device)


def store_upload(write: Write, photo: Photo, upload: ProcessedUpload) -> str:
    """Store an uploaded photo and return its id. An empty `photo_id` asks for the default.

    A repeat adds nothing, though it may correct the rating or credit. It does not hide the photo,
    or a retry could undo an approval.
    """
    connection = write.connection
    if photo.photo_id:
        old = next(read_photos(connection, "photo", [photo.photo_id]), None)
    else:
        own = sorted(read_photos(connection, "user", [photo.user_id]))
        old = next((known for known in own if known.identity == photo.identity), None)
    fields = {"rating": photo.rating, "credit": photo.credit or None}
    given = {name: value for name, value in fields.items() if value is not None}
    if old is None:
        store_vectors(write, {photo.digest: upload.extracted})
        if upload.scores is not None:
            store_scores(write, {photo.digest: upload.scores})
        photo_id, now = photo.photo_id or default_ids(connection)(photo.fingerprint), time.time()
        arriving = photo._replace(photo_id=photo_id, date=now, uploaded=True)
        store_arrivals(write, [arriving], given, {}, now)
        return photo_id
    if old.identity != photo.identity:
        raise Conflict(f"the id {photo.photo_id!r} belongs to another photo; delete that one first")
    return correct(write, old, given).photo_id
