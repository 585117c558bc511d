"""`taste` against ELVis and BRIE: on Flickr, with authors shuffled, and at Barcelona's size."""

import sys
from dataclasses import replace

import numpy as np

from harness.public_data import flickr_home
from palate.reports.render import print_sections
from palate.settings import Settings
from palate_photos.evaluation.methods import EVALUATED, learned
from palate_photos.evaluation.protocol import evaluate, random_splits
from palate_photos.evaluation.report import sections, summarise
from palate_photos.models.generated import generate_photos
from palate_photos.storage.dataset import Dataset
from palate_photos.training.labelling import with_quality
from palate_photos.training.selection import train_both
from palate_photos.training.tuning import default_settings, torch_device


def on(photos, method):
    """The method, given other features of the same photos."""
    return lambda split, settings: method(replace(split, photos=photos), settings)


def compare(title, photos, methods, splits=5):
    settings = default_settings(len(photos), torch_device(Settings()), seed=0)
    outcome = evaluate(list(random_splits(photos, splits, 0)), methods, settings)
    print(f"== {title} (trained on {settings.device})")
    print_sections(sections(summarise(outcome)))
    return outcome


def flickr_photos(backbone="dinov2-small"):
    home = flickr_home(backbone)
    return with_quality(home, Dataset.read(home.database)).photos


def flickr():
    photos, inception = flickr_photos(), flickr_photos("inception-resnet-v2")
    content, styled = photos.only("content"), photos.only("content", "style")
    methods = {
        "elvis, the paper's configuration": on(inception, learned.paper_elvis),
        "taste, Inception-ResNet-v2 + style": on(inception, learned.taste),
        **{f"{name}, content": on(content, EVALUATED[name]) for name in ("elvis", "brie", "taste")},
        "taste, without appeal and flaws": on(replace(photos, quality=None), learned.taste),
        "taste, content + style": on(styled, learned.taste),
        **{f"taste, {name}": on(photos.only(name), learned.taste) for name in ("style", "look")},
    }
    compare("Flickr flowers", photos, methods | {"default": served} | EVALUATED)


def served(split, settings):
    """What `palate photos train` would serve by default."""
    trained = train_both(split, settings, learning_rate=None)
    print(f"Default method: {trained.default_method}")
    return trained.towers(trained.default_method, split)


def default():
    photos = flickr_photos()
    outcome = compare("Flickr flowers", photos, {"default": served, "taste": learned.taste}, 10)
    retrieval_inputs = [
        a.mean_auc - b.mean_auc for a, b in zip(*outcome.ranks.values(), strict=True)
    ]
    print(
        "The default minus taste, by split:", " ".join(f"{lead:+.3f}" for lead in retrieval_inputs)
    )


def shuffled():
    """Photos are dealt out afresh within each item, so an author says nothing about them."""
    photos = flickr_photos()
    order = np.lexsort((np.random.default_rng(0).random(len(photos)), photos.items))
    compare(
        "Flickr flowers, authors shuffled",
        replace(photos, features=photos.features[order]),
        EVALUATED,
    )


def barcelona():
    photos = generate_photos(33_537, 5_881, 150_416, 384)
    methods = {name: EVALUATED[name] for name in ("rnd", "brie", "taste")}
    compare("Generated, of Barcelona's size", photos, methods, splits=1)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (flickr, default, shuffled, barcelona)}
    for name in sys.argv[1:] or parts:
        parts[name]()
