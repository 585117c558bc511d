"""The learned methods. Each gets five settings to try on the development split."""

from dataclasses import replace

from palate_photos.models.brie import EPOCHS, Brie
from palate_photos.models.elvis import Elvis
from palate_photos.models.heads import Towers
from palate_photos.models.networks import LEARNING_RATES, NetworkSettings
from palate_photos.models.sampling import NEGATIVES
from palate_photos.training.tuning import Split, tune_network, tune_taste

# A batch in its authors' code.
_PAPER_PAIRS = 2**15


def elvis(split: Split, settings: NetworkSettings) -> Towers:
    network, *_ = tune_network(Elvis, split, settings, LEARNING_RATES, start=tune_taste(split))
    return network.towers(split.photos)


def paper_elvis(split: Split, settings: NetworkSettings) -> Towers:
    """Train ELVis as its paper does.

    That means the backbone's output as it is, a random start, negatives drawn once, and 100 epochs.
    """
    batch = _PAPER_PAIRS // (2 * NEGATIVES)
    own = settings.model_copy(
        update={"epochs": 100, "batch": batch, "sampling": "paper", "standardise": False}
    )
    plain = replace(split, photos=split.photos.only("content"))
    return tune_network(Elvis, plain, own, LEARNING_RATES)[0].towers(plain.photos)


def brie(split: Split, settings: NetworkSettings) -> Towers:
    own = settings.model_copy(update={"epochs": EPOCHS, "sampling": "in-batch"})
    return tune_network(Brie, split, own, LEARNING_RATES)[0].towers(split.photos)


def taste(split: Split, _: NetworkSettings) -> Towers:
    return tune_taste(split).final.towers(split.photos, split.train)
