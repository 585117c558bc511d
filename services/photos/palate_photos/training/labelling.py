"""Learning an installation's labeller from its own stored photos."""

from dataclasses import replace

import numpy as np

from palate.arrays import even_sample
from palate.errors import Unavailable
from palate.home import Home
from palate.progress import say
from palate_photos.models.labels import Labeller
from palate_photos.storage.contents import read_backbone, read_images
from palate_photos.storage.dataset import Dataset
from palate_photos.training.examples import SOURCE_PHOTOS, make_examples
from palate_photos.training.label_heads import fit_flaws, fit_labeller
from palate_photos.training.teaching import teachers_scores

_OWN_PHOTOS = 2_000


def train_labeller(home: Home, data: Dataset, device: str) -> Labeller:
    space, features = data.schema.space, data.photos.features
    if not space.has_images:
        return Labeller()
    say("Learning to tell spoilt photos")
    # A digest is a hash, so the first few are a random sample that a new photo seldom changes.
    digests = sorted({photo.digest for photo in data.rows})[:SOURCE_PHOTOS]
    sources = list(read_images(home.store, digests).values())
    if not sources:
        raise Unavailable("the photos' images are missing from the store")
    examples = make_examples(sources, space, read_backbone(home.store, space), home.settings)
    flaw = fit_flaws(features[even_sample(len(features), _OWN_PHOTOS)], examples)

    scores = teachers_scores(home, data, device)
    if not scores:
        say("The photos get no subject or appeal; spoilt ones are still kept out")
        return Labeller(flaw)
    taught = features[list(scores)]
    return fit_labeller(flaw, taught, np.array(list(scores.values())), examples, space.blocks)


def with_quality(home: Home, data: Dataset, device: str) -> Dataset:
    """The photos as `train` gives them to `taste`."""
    quality = train_labeller(home, data, device).quality_directions()
    return replace(data, photos=replace(data.photos, quality=quality))
