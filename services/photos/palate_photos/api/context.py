"""What the photos service holds beyond what every service does."""

from contextlib import suppress
from functools import partial

from fastapi import Request, UploadFile

from palate.errors import Unavailable
from palate.home import Home
from palate.web.auth.access import caller
from palate.web.context import Context
from palate.web.limits.executor import BoundedExecutor
from palate.web.writes.writer import Writer
from palate_photos.api.relay import CriteriaRelay
from palate_photos.ingest.uploads import ProcessedUpload, UploadProcessor
from palate_photos.serving.index import PhotoIndex, photos_replica
from palate_photos.serving.links import Links
from palate_photos.serving.records import Records
from palate_photos.storage.contents import sweep
from palate_photos.storage.photo import Scope
from palate_photos.storage.photos import delete_photos
from palate_photos.vision.runtime import choose_provider


class PhotosContext(Context[PhotoIndex]):
    def __init__(self, home: Home, auth: bool) -> None:
        super().__init__(photos_replica(home), auth, choose_provider(home.settings.device))
        self.criteria = CriteriaRelay(home.settings.criteria_url)
        # Uploads wait for the store, so they queue apart from other writes.
        self.write_upload = Writer(self.replica)
        self.tasks["image clean-up"] = partial(sweep, home)
        self._uploads = UploadProcessor(home)
        # One decode can take half a gigabyte, so they go one at a time.
        self._decoding = BoundedExecutor("image", threads=1, waiting=32, background=True)

    async def stop(self) -> None:
        await super().stop()
        await self.criteria.close()

    async def delete(self, request: Request, kind: Scope, ids: list[str]) -> None:
        await self.write(request, partial(delete_photos, by=kind, ids=ids))
        with suppress(Unavailable):  # no link works any more, and the clean-up will try again
            await self.waiting.run(sweep, self.home)

    async def process(self, file: UploadFile) -> ProcessedUpload:
        index = self.replica.index
        labeller = index.towers.labeller if index else None
        # Read on the executor's thread, so that waiting uploads stay on disk.
        return await self._decoding.run(lambda: self._uploads.process(file.file.read(), labeller))

    def base_url(self, request: Request) -> str:
        scope = request.scope
        host = scope["fields"].get(b"host", b"").decode("latin-1")
        # Anyone may say so, since it changes only their own links.
        is_secure = scope["fields"].get(b"x-forwarded-proto", b"").startswith(b"https")
        return self.settings.public_url or f"{'https' if is_secure else scope['scheme']}://{host}"

    def records(self, request: Request) -> Records:
        return Records(self.home, self.replica.index, self.base_url(request))

    def links(self, request: Request, index: PhotoIndex) -> Links:
        base_url = self.base_url(request) if index.schema.space.has_images else None
        return Links(index.signer, base_url, caller(request).is_owner)


def context_of(request: Request) -> PhotosContext:
    context: PhotosContext = request.scope["context"]
    return context
