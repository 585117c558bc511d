"""Which version is served: numbered, create-only release records."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from palate.errors import BadInput, NotFound, UnusableModel
from palate.registry.artifacts import (
    Artifact,
    Manifest,
    Validation,
    read_arrays,
    read_manifest,
    read_version,
    versions_prefix,
    write_version,
)
from palate.registry.store import Store

# A version with no release record may belong to a trainer that is still uploading.
_UPLOAD_GRACE = timedelta(hours=6)
# A new version is held against each of these, so that a slow decline cannot pass.
_RECENT_RELEASES = 60


class Release(BaseModel):
    """The record of a publish or rollback. Its copy of the `validation` outlasts `prune`."""

    number: int
    version: str
    action: Literal["publish", "rollback"]
    falls_back_to: int | None
    created_at: datetime
    validation: Validation | None = None
    forced: bool = False


class Releases:
    def __init__(
        self,
        store: Store,
        service: str,
        newest_format: float = math.inf,
        announce: Callable[[], None] = lambda: None,
    ) -> None:
        """Open a service's releases. A version whose format is past `newest_format` is unusable."""
        self._announce = announce
        self._pin_key = f"models/{service}/pin"
        self._refusal_key = f"models/{service}/refusal"
        self._newest_format = newest_format
        self._store = store
        self._service = service
        self._prefix = f"models/{service}/releases"

    def numbers(self, after: int = 0) -> list[int]:
        keys = self._store.keys(self._prefix, self._key(after) if after else None)
        stems = (PurePosixPath(key).stem for key in keys)
        return [int(stem) for stem in stems if stem.isdigit()]

    def get(self, number: int) -> Release:
        try:
            return Release.model_validate_json(self._store.get(self._key(number)))
        except ValidationError as error:
            raise UnusableModel(f"release record {number} is damaged") from error

    def history(self) -> list[Release]:
        """The readable records, oldest first."""
        return [release for number in self.numbers() if (release := self._readable(number))]

    def lineage(self) -> Iterator[Release]:
        """The current release, then each one that a further rollback would return to."""
        wanted: float = math.inf
        for number in reversed(self.numbers()):
            # An unreadable record gives way to the one before it.
            if number <= wanted and (release := self._readable(number)):
                yield release
                wanted = release.falls_back_to or 0

    def manifest(self, version: str) -> Manifest:
        return read_manifest(self._store, self._service, version, self._newest_format)

    def load(self, version: str) -> Artifact:
        return read_version(self._store, self._service, version, self._newest_format)

    def arrays(self, manifest: Manifest, prefix: str) -> Mapping[str, Any]:
        """Only those of a version's arrays whose names start with `prefix`."""
        return read_arrays(self._store, self._service, manifest, prefix)

    def newest_loads(self) -> bool:
        try:
            return any(self.load(release.version) for release in islice(self.lineage(), 1))
        except UnusableModel:
            return False

    def publish(self, artifact: Artifact, force: bool = False) -> Manifest:
        if self.is_pinned():
            raise UnusableModel(f"not published: run `palate {self._service} unpin` first")
        try:
            artifact.check_finite()
            for recent in () if force else self._recent_validations():
                _check_margin(artifact.manifest.validation, recent)
        except UnusableModel as error:
            # Nobody may be reading a nightly trainer's log.
            note = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC: {error}"
            self._store.put(self._refusal_key, note.encode())
            raise
        manifest = write_version(self._store, self._service, artifact)

        def on_top(number: int) -> Release:
            current = next(self.lineage(), None)
            return Release(
                number=number,
                version=manifest.version,
                action="publish",
                falls_back_to=current.number if current else None,
                created_at=datetime.now(UTC),
                validation=manifest.validation,
                forced=force,
            )

        self._append(on_top)
        self._store.delete(self._refusal_key)
        return manifest

    def rollback(self) -> Release:
        def earlier(number: int) -> Release:
            lineage = self.lineage()
            next(lineage, None)
            reason = ""
            for release in lineage:
                try:
                    self.load(release.version)
                except UnusableModel as error:
                    reason = reason or f" ({error})"
                else:
                    again = {
                        "number": number,
                        "action": "rollback",
                        "created_at": datetime.now(UTC),
                    }
                    return release.model_copy(update=again)
            raise BadInput(f"there is no earlier {self._service} version to return to{reason}")

        return self._append(earlier)

    def pin(self) -> Release:
        """Keep `publish` from replacing the current release."""
        current = next(self.lineage(), None)
        if current is None:
            raise BadInput(f"there is no {self._service} version to pin")
        self._store.put(self._pin_key, b"pinned")
        return current

    def unpin(self) -> None:
        self._store.delete(self._pin_key)

    def is_pinned(self) -> bool:
        return bool(self._text_at(self._pin_key))

    def last_refusal(self) -> str | None:
        """Why the latest training was not published, if it was not."""
        return self._text_at(self._refusal_key)

    def current_manifest(self) -> Manifest | None:
        """The current release's manifest, or None if there is no release or it is unusable."""
        with suppress(UnusableModel):
            for release in self.lineage():
                return self.manifest(release.version)
        return None

    def prune(self, keep: int, check: Callable[[str], object] | None = None) -> list[str]:
        """Delete all but the newest `keep` usable versions, and any unusable ones after them.

        `check` raises `UnusableModel` for a version that cannot be served. It loads it by default.
        """
        # Read first, so that a version released meanwhile counts as still uploading.
        released = {release.version for release in self.history()}
        kept = set()
        for release in self.lineage():
            kept.add(release.version)
            with suppress(UnusableModel):
                (check or self.load)(release.version)
                keep -= 1
            if not keep:
                break
        abandoned_before = datetime.now(UTC) - _UPLOAD_GRACE
        removed = set()
        for key, written in self._store.keys(versions_prefix(self._service)).items():
            version = PurePosixPath(key).parent.name
            if version not in kept and (version in released or written < abandoned_before):
                self._store.delete(key)
                removed.add(version)
        return sorted(removed)

    def _append(self, choose: Callable[[int], Release]) -> Release:
        """Store the release that `choose` makes for the next number; retry if another takes it."""
        while True:
            release = choose(max(self.numbers(), default=0) + 1)
            # A put that was retried can clash with its own first attempt.
            key, content = self._key(release.number), release.model_dump_json().encode()
            if self._store.create(key, content) or self._readable(release.number) == release:
                self._announce()
                return release

    def _recent_validations(self) -> list[Validation]:
        """The validations of recent releases, largest margin first.

        A forced release accepted a new level, so none before it counts.
        """
        found = []
        for release in islice(self.lineage(), _RECENT_RELEASES):
            with suppress(UnusableModel):
                found.append(release.validation or self.manifest(release.version).validation)
            if release.forced:
                break
        return sorted(filter(None, found), key=lambda validation: -validation.margin)

    def _text_at(self, key: str) -> str | None:
        with suppress(NotFound):
            return self._store.get(key).decode()
        return None

    def _readable(self, number: int) -> Release | None:
        try:
            return self.get(number)
        except UnusableModel:
            return None

    def _key(self, number: int) -> str:
        return f"{self._prefix}/{number:08d}.json"


def _check_margin(new: Validation | None, served: Validation) -> None:
    """Refuse a model that has lost over half the margin, by more than two standard errors."""
    if served.margin <= 0 or (new and new.protocol != served.protocol):
        return
    margin, error = (new.margin, new.error) if new else (0.0, 0.0)
    if margin < served.margin / 2 and served.margin - margin > 2 * math.hypot(error, served.error):
        raise UnusableModel(
            f"not published: the margin in {served.metric} over {served.baseline_name} fell from "
            f"{served.margin:+.3f} to {margin:+.3f}. Check the latest data, or pass --force"
        )
