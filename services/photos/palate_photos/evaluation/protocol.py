"""Hold out one review a user, tune on a second such split, and rank the held-out photos."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from palate.arrays import Floats, Ints
from palate.errors import BadInput
from palate.progress import say
from palate.statistics import Estimate, estimate
from palate_photos.evaluation.methods import DRAWS, TowersBuilder
from palate_photos.models.heads import Towers
from palate_photos.models.networks import NetworkSettings
from palate_photos.models.photo_set import PhotoSet
from palate_photos.models.ranks import Ranks, rank_held_out
from palate_photos.training.tuning import Split

TestSplit = tuple[Split, Ints]


@dataclass
class Outcome:
    """An evaluation's results: where each method ranked the held-out photos.

    Every method's cases are in the same order. `towers` is the last model that was trained. `ranks`
    has one entry for each split. For a method that is drawn several times, `redrawn` has the
    further draws of each split, and its figures are means over all draws.
    """

    ranks: dict[str, list[Ranks]] = field(default_factory=dict)
    redrawn: dict[str, list[list[Ranks]]] = field(default_factory=dict)
    users: list[Ints] = field(default_factory=list)
    own_photos: list[Ints] = field(default_factory=list)
    towers: Towers | None = None

    def draws(self, method: str) -> list[Ranks]:
        """For each draw, the cases of all splits together."""
        return [_joined(splits) for splits in zip(*self._by_split(method), strict=True)]

    def auc_by_split(self, method: str) -> list[float]:
        return [fmean(ranks.mean_auc for ranks in draws) for draws in self._by_split(method)]

    def estimate(self, method: str, measure: str = "auc", against: str | None = None) -> Estimate:
        values = self._values(method, measure)
        if against:
            values = values - self._values(against, measure)
        return estimate(values, np.concatenate(self.users))

    def _values(self, method: str, measure: str) -> Floats:
        return np.asarray(np.mean([getattr(ranks, measure) for ranks in self.draws(method)], 0))

    def _by_split(self, method: str) -> list[list[Ranks]]:
        pairs = zip(self.ranks[method], self.redrawn[method], strict=True)
        return [[first, *further] for first, further in pairs]


def _joined(parts: Sequence[Ranks]) -> Ranks:
    return Ranks(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.beaten_by for part in parts]),
        np.concatenate([part.rivals for part in parts]),
    )


def random_splits(photos: PhotoSet, count: int, seed: int) -> Iterator[TestSplit]:
    for number in range(seed, seed + count):
        train, test = photos.hold_out(photos.latest_reviews(), 2 * number)
        yield Split(photos, train, *photos.hold_out(train, 2 * number + 1)), test


def fixed_split(photos: PhotoSet, labels: Sequence[str | None], seed: int) -> TestSplit:
    """The test split that a `split` column gives.

    A blank means training. With no `dev` rows, the development split is drawn at random.
    """
    named = np.array([label or "train" for label in labels])
    train, dev = np.flatnonzero(named != "test"), np.flatnonzero(named == "dev")
    if not (named == "train").any():
        raise BadInput("the split column marks no row as train")
    inner = (np.flatnonzero(named == "train"), dev) if len(dev) else photos.hold_out(train, seed)
    return Split(photos, train, *inner), np.flatnonzero(named == "test")


def evaluate(
    test_splits: Sequence[TestSplit],
    methods: Mapping[str, TowersBuilder],
    settings: NetworkSettings,
) -> Outcome:
    outcome = Outcome()
    for number, (split, test) in enumerate(test_splits):
        photos = split.photos
        for name, method in methods.items():
            say(f"Split {number + 1} of {len(test_splits)}: {name}")
            drawn = []
            for draw in range(DRAWS.get(name, 1)):
                seed = settings.seed + number + draw * len(test_splits)
                outcome.towers = method(split, settings.model_copy(update={"seed": seed}))
                drawn.append(rank_held_out(outcome.towers, photos, split.train, test))
            *further, ranks = drawn
            if not len(ranks.rows):
                raise BadInput(
                    "no photo can be held out: evaluation needs users with two or more reviews, "
                    "of items that others photographed too"
                )
            outcome.ranks.setdefault(name, []).append(ranks)
            outcome.redrawn.setdefault(name, []).append(further)
        outcome.users.append(photos.users[ranks.rows])
        counts = np.bincount(photos.users[split.train], minlength=photos.user_count)
        outcome.own_photos.append(counts[outcome.users[-1]])
    return outcome
