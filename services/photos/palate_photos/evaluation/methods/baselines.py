"""The paper's baselines, which know nothing of the user."""

import numpy as np

from palate_photos.models.heads import Head, Towers
from palate_photos.models.networks import NetworkSettings
from palate_photos.models.photo_set import chunks
from palate_photos.training.tuning import Split


def at_random(split: Split, settings: NetworkSettings) -> Towers:
    random, photos = np.random.default_rng(settings.seed), split.photos
    users, vectors = (
        random.standard_normal((count, 16), np.float32)
        for count in (photos.user_count, len(photos))
    )
    return Towers(users, vectors, Head.dot())


def centroid(split: Split, _: NetworkSettings) -> Towers:
    """The baseline that ranks photos by nearness to the mean of their item's training photos."""
    photos = split.photos
    content = photos.features[:, : photos.blocks["content"]]
    centres = np.zeros((photos.item_count, content.shape[1]), np.float32)
    for rows in chunks(split.train):
        np.add.at(centres, photos.items[rows], content[rows])
    centres /= np.bincount(photos.items[split.train], minlength=len(centres)).clip(1)[:, None]
    distances = [
        np.linalg.norm(content[rows] - centres[photos.items[rows]], axis=1, keepdims=True)
        for rows in chunks(np.arange(len(photos)))
    ]
    return Towers(np.ones((photos.user_count, 1), np.float32), -np.vstack(distances), Head.dot())
