"""For each item, the one photo to show a user."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from palate.answers import plain_answer_id
from palate.answers.photos import ExplainingPhoto, Explanation, Explanations
from palate_photos.models.heads import Method
from palate_photos.serving.albums import Album, Author, IndexedPhoto
from palate_photos.serving.cover import cover_of
from palate_photos.serving.fitness import Eligibility
from palate_photos.serving.groups import fallback_chances
from palate_photos.serving.index import PhotoIndex
from palate_photos.serving.links import Links

ExplainingMethod = Method | Literal["cover"]
# An experiment may also name this, which leaves each user the default.
PERSONAL = "personal"
# A place in an album, and the user's probability for it.
Choice = tuple[int, float]


class _ForAuthor:
    def __init__(self, index: PhotoIndex, author: Author, asked: Method | None) -> None:
        self.method, row = index.method_for(author, asked)
        self._model = index.towers.models[self.method]
        self._user = self._model.users[row]
        self._user_id = author.photos[0].user_id

    def chance(self, album: Album, at: int) -> float:
        photo = self._model.photos[album.photos[at].row]
        return float(self._model.head.probabilities(self._user, photo[None])[0])

    def best(self, album: Album, eligibility: Eligibility) -> Choice | None:
        allowed = album.eligible(eligibility)
        if not len(allowed):
            return None
        head, photos = self._model.head, self._model.photos.take(album.rows)
        at, chance = head.best(self._user, photos, allowed)
        if eligibility.skip_unfit and album.photos[at].user_id == self._user_id:
            return head.best(self._user, photos, album.not_by(self._user_id, allowed))
        return at, chance


class _ForAnyone:
    def __init__(self, index: PhotoIndex, asked: Method | None) -> None:
        self.method = asked or index.default_method
        self._index, self._asked = index, asked

    def chance(self, album: Album, at: int) -> float:
        return float(fallback_chances(self._index, album, self._asked).item(at))

    def best(self, album: Album, eligibility: Eligibility) -> Choice | None:
        allowed = album.eligible(eligibility)
        if not len(allowed):
            return None
        chances = fallback_chances(self._index, album, self._asked)
        at = allowed[chances[allowed].argmax()]
        return at, float(chances[at])


def explanations(
    index: PhotoIndex,
    links: Links,
    author: Author | None,
    item_ids: Sequence[str],
    eligibility: Eligibility,
    method: ExplainingMethod | None,
) -> Explanations:
    """The photo to show a user for each item.

    A user with no photos gets the cover, unless a model or unfit photos are asked for.
    """
    model = None if method == "cover" else method
    scorer = _ForAuthor(index, author, model) if author else _ForAnyone(index, model)
    wants_cover = method == "cover" or (eligibility.skip_unfit and not (author or method))

    def cover(album: Album, eligibility: Eligibility) -> Choice | None:
        at = cover_of(index, album, eligibility)
        return None if at is None else (at, scorer.chance(album, at))

    choose = cover if wants_cover else scorer.best
    if wants_cover:
        eligibility = eligibility._replace(skip_unfit=True)
    items: list[Explanation] = []
    unknown, chosen = [], []
    for item_id in item_ids:
        album = index.visible(item_id)
        explaining: ExplainingPhoto | None = None
        if album is None:
            unknown.append(item_id)
        elif choice := choose(album, eligibility):
            at, chance = choice
            photo = album.photos[at]
            explaining = {**links.picture(photo), "probability": chance, "resembles": None}
            chosen.append((photo, explaining))
        items.append({"item_id": item_id, "photo": explaining})
    if author and chosen and scorer.method == "taste" and not wants_cover:
        _name_resemblances(index, author, chosen)
    used = "cover" if wants_cover else scorer.method
    return {
        "model_version": index.manifest.version,
        "method": used,
        "answer_id": plain_answer_id(index.manifest.version, used),
        "basis": "personal" if author else "fallback",
        "items": items,
        "unknown_items": unknown,
    }


def _name_resemblances(
    index: PhotoIndex, author: Author, chosen: list[tuple[IndexedPhoto, ExplainingPhoto]]
) -> None:
    shown = [photo for photo in author.photos if index.visible(photo.item_id)]
    if not shown:
        return
    vectors = index.towers.models["taste"].photos
    own = vectors.take(np.array([photo.row for photo in shown]))
    picked = vectors.take(np.array([photo.row for photo, _ in chosen]))
    for (_, explaining), at in zip(chosen, (picked @ own.T).argmax(1).tolist(), strict=True):
        explaining["resembles"] = shown[at].photo_id
