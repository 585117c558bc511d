"""A stored photo."""

from typing import Literal, NamedTuple

from palate.answers.photos import Subject as PhotoSubject
from palate.importing.ledger import Subject
from palate_photos.models.labels import FlawVerdict
from palate_photos.storage.identifiers import fingerprint

Scope = Literal["photo", "user", "item"]


class Photo(NamedTuple):
    """A row of `photos`. `position` is that of its last write, and `arrival` that of its first.

    `first_rating` outlasts any correction, and `rated_at` is the position at which it came.
    `ticket` orders the photos of one position in the queues of owners' groups, and names no user.
    A photo that has been hidden since it was stored has not arrived yet.
    `subject` and `flaw` are staff's corrections, as `Labels.corrected` takes them.
    """

    photo_id: str
    user_id: str
    item_id: str
    digest: str
    review_id: str | None = None
    date: float | None = None
    rating: float | None = None
    credit: str | None = None
    split: str | None = None
    position: int = 0
    arrival: int = 0
    first_rating: float | None = None
    rated_at: int = 0
    hidden: bool = False
    reported_at: float | None = None
    report_reason: str | None = None
    pinned: bool = False
    syncs: str | None = None
    uploaded: bool = False
    ticket: int = 0
    subject: PhotoSubject | None = None
    flaw: FlawVerdict | None = None

    @property
    def is_new(self) -> bool:
        """Whether the photo has never been in service."""
        return not self.arrival

    @property
    def identity(self) -> tuple[str, str, str]:
        """The user, item and digest. A replacement differs in these; a correction does not."""
        return self.user_id, self.item_id, self.digest

    @property
    def recency(self) -> tuple[float, int, str]:
        return self.date or 0, self.arrival, self.photo_id

    @property
    def fingerprint(self) -> str:
        return fingerprint(*self.identity)

    @property
    def names(self) -> list[Subject]:
        """The photo's id and fingerprint: receipts and tombstones may use either.

        Both are needed, since a file may give the photo an id or none.
        """
        return [("photo", self.photo_id), ("photo", self.fingerprint)]
