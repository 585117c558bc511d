"""Every method that `evaluate` compares. To add one, write its file and list it here."""

from collections.abc import Callable

from palate_photos.evaluation.methods import baselines, learned
from palate_photos.models.heads import Towers
from palate_photos.models.networks import NetworkSettings
from palate_photos.training.tuning import Split

TowersBuilder = Callable[[Split, NetworkSettings], Towers]

EVALUATED: dict[str, TowersBuilder] = {
    "rnd": baselines.at_random,
    "cnt": baselines.centroid,
    "elvis": learned.elvis,
    "brie": learned.brie,
    "taste": learned.taste,
}

# As in the ELVis paper, the random baseline's figures are means over ten draws.
DRAWS = {"rnd": 10}

ABOUT = {
    "rnd": "Photos in a random order, averaged over ten draws",
    "cnt": "The same for everyone: the photo most typical of the item",
    "elvis": "The ELVis paper's network, which learns who took which photo",
    "brie": "A dot product of learned user and photo vectors",
    "taste": "How much a photo resembles the user's own; it follows uploads at once",
}
