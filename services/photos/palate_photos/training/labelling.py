"""Learning an installation's labeller from its own stored photos, and labelling them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from palate.arrays import Floats, even_sample
from palate.errors import Unavailable
from palate.home import Home
from palate.progress import say
from palate_photos.models.labeller import Labeller
from palate_photos.models.labels import unlabelled
from palate_photos.models.photo_set import chunks
from palate_photos.storage.contents import read_backbone, read_images
from palate_photos.storage.dataset import Dataset
from palate_photos.training.examples import SOURCE_PHOTOS, make_examples
from palate_photos.training.label_heads import fit_flaws, fit_labeller, known_photos
from palate_photos.training.teaching import Teaching, install_teacher

_OWN_PHOTOS = 2_000


class Labelled(NamedTuple):
    """A labeller, and a row of labels for each of a training's photos."""

    labeller: Labeller
    labels: Floats

    @classmethod
    def without_heads(cls, data: Dataset) -> "Labelled":
        return cls(Labeller(), unlabelled(len(data.rows)))


def label_photos(home: Home, data: Dataset) -> Labelled:
    if not data.schema.space.has_images:
        return Labelled.without_heads(data)
    teaching = Teaching(home, data)
    labeller = _train_labeller(home, data, teaching)
    features, parts = data.photos.features, list(chunks(np.arange(len(data.rows))))
    needing = [rows[labeller.needs_teacher(features[rows])] for rows in parts]
    teaching.ask(np.concatenate(needing).tolist())
    labels = [labeller(features[rows], teaching.opinions(rows.tolist())) for rows in parts]
    return Labelled(labeller, np.vstack(labels))


def with_quality(home: Home, data: Dataset) -> Dataset:
    """The dataset with the labeller's quality directions, as `train` gives it to `taste`."""
    if not data.schema.space.has_images:
        return data
    quality = _train_labeller(home, data, Teaching(home, data)).quality_directions()
    return replace(data, photos=replace(data.photos, quality=quality))


def _train_labeller(home: Home, data: Dataset, teaching: Teaching) -> Labeller:
    space, features = data.schema.space, data.photos.features
    say("Learning to tell spoilt photos")
    # A digest is a hash, so the first few are a random sample that a new photo seldom changes.
    digests = sorted({photo.digest for photo in data.rows})[:SOURCE_PHOTOS]
    sources = list(read_images(home.store, digests).values())
    if not sources:
        raise Unavailable("the photos' images are missing from the store")
    examples = make_examples(sources, space, read_backbone(home.store, space), home.settings)
    own = features[even_sample(len(features), _OWN_PHOTOS)]
    flaw = fit_flaws(own, examples)

    install_teacher(home)
    taught = teaching.sample()
    if not taught:
        say("The photos get no subject or appeal; spoilt ones are still kept out")
        return Labeller(flaw, known=known_photos(own, examples, space.blocks))
    return fit_labeller(flaw, features[taught], teaching.opinions(taught), examples, space.blocks)
