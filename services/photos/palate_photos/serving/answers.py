"""Scores, rankings and group rankings."""

from bisect import bisect_left
from collections.abc import Sequence

from palate.answers import Basis
from palate.answers.photos import (
    Group,
    GroupRanking,
    Ranking,
    Scores,
)
from palate.arrays import Floats
from palate.errors import NotFound
from palate_photos.models.heads import Method
from palate_photos.serving.albums import Album, Author
from palate_photos.serving.groups import Members, built_in, fallback_chances
from palate_photos.serving.index import PhotoIndex
from palate_photos.serving.links import Links
from palate_photos.serving.selection import Selection


def album_of(index: PhotoIndex, item_id: str) -> Album:
    album = index.visible(item_id)
    if album is None:
        raise NotFound(f"there is no item {item_id!r}")
    return album


def scores(index: PhotoIndex, pairs: Sequence[tuple[str, str]], method: Method | None) -> Scores:
    probabilities, used = [], set()
    bases: list[Basis] = []
    for user_id, photo_id in pairs:
        photo, author = index.photos.get(photo_id), index.authors.get(user_id)
        album = photo and index.visible(photo.item_id)
        if not (photo and album):
            raise NotFound(f"there is no photo {photo_id!r}")
        if author:
            name, row = index.method_for(author, method)
            model = index.towers.models[name]
            chance = model.head.probabilities(model.users[row], model.photos[photo.row][None])[0]
            used.add(name)
        else:
            chance = fallback_chances(index, album, method)[bisect_left(album.photos, photo)]
        probabilities.append(float(chance))
        bases.append("personal" if author else "fallback")
    return {
        "model_version": index.manifest.version,
        "method": used.pop() if len(used) == 1 else method or index.default_method,
        "probabilities": probabilities,
        "bases": bases,
    }


def ranking(
    index: PhotoIndex,
    links: Links,
    author: Author | None,
    item_id: str,
    selection: Selection,
    method: Method | None,
) -> Ranking:
    album, name = album_of(index, item_id), method or index.default_method
    viewer = author.photos[0].user_id if author else None
    if author:
        name, row = index.method_for(author, method)
        model = index.towers.models[name]
        chances = model.head.probabilities(model.users[row], model.photos.take(album.rows))
    else:
        chances = fallback_chances(index, album, method)
    return {
        "model_version": index.manifest.version,
        "method": name,
        "basis": "personal" if author else "fallback",
        "photos": [
            {**links.picture(album.photos[at]), "probability": float(chances[at])}
            for at in selection.pick(index, album, chances, viewer)
        ],
    }


def group_ranking(
    index: PhotoIndex,
    links: Links,
    album: Album,
    users: Group | list[str],
    selection: Selection,
    method: Method | None,
) -> GroupRanking:
    if isinstance(users, str):
        members, unknown = built_in(index, album, users, method), []
    else:
        members = Members.of(index, users, method)
        unknown = [user_id for user_id in dict.fromkeys(users) if user_id not in index.authors]
    ranked = by_phi(index, links, album, members.phi(index, album), len(members), selection, method)
    ranked["unknown_users"] = unknown
    return ranked


def by_phi(
    index: PhotoIndex,
    links: Links,
    album: Album,
    phi: Floats,
    size: int,
    selection: Selection,
    method: Method | None,
) -> GroupRanking:
    return {
        "model_version": index.manifest.version,
        "method": method or index.default_method,
        "group_size": size,
        "unknown_users": [],
        "photos": [
            {
                **links.picture(album.photos[at]),
                "phi": float(phi[at]),
                "mean": float(phi[at] / size),
            }
            for at in (selection.pick(index, album, phi) if size else [])
        ],
    }
