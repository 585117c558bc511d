"""One version's two models: their towers, their heads, and the graphs for what is new."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from palate.arrays import Floats, Ints
from palate.settings import Settings
from palate_photos.models.heads import Head, Method
from palate_photos.models.labels import OF_A_RESTAURANT, SUBJECT, Labels
from palate_photos.serving.summation import TiledPhi, fused_phi
from palate_photos.serving.vectors import Vectors
from palate_photos.storage.codec import StoredModel
from palate_photos.storage.teacher_scores import as_opinions
from palate_photos.vision.runtime import CUDA, Session, choose_provider

# Below this, the trip to the GPU costs more than the sum.
_PAIRS_FOR_GPU = 50_000


@dataclass(frozen=True)
class Model:
    users: Vectors
    photos: Vectors
    head: Head
    tiled: TiledPhi | None
    threads: int

    def phi(self, members: Ints, photos: Floats) -> Floats:
        sums: Floats = np.zeros(len(photos))
        for users, rows in self.users.parts(members):
            large = len(rows) * len(photos) >= _PAIRS_FOR_GPU
            if self.tiled and large and users is self.users.published:
                sums += self.tiled(rows, photos)
            elif len(rows) and len(photos):
                sums += fused_phi(self.head, users, rows, photos, self.threads)
        return sums


class TowerStore:
    """One version's user and photo vectors, signatures and labels.

    Rows are only ever added, so every index of that version shares it.
    """

    def __init__(self, stored: StoredModel, settings: Settings) -> None:
        provider = choose_provider(settings.device)
        self.models: dict[Method, Model] = {}
        for method, (users, photos, head) in stored.towers.items():
            tiled = (
                TiledPhi(stored.phi_graph(method), users, provider) if provider == CUDA else None
            )
            self.models[method] = Model(
                Vectors(users), Vectors(photos), head, tiled, settings.threads
            )
        self.signatures = Vectors(stored.signatures)
        self.simhash = stored.simhash
        self._labels = Vectors(stored.labels)
        self.labeller = stored.labeller
        self._unknown_item = len(stored.item_ids)
        self._elvis_photo = Session(stored.photo_graph("elvis"))
        self._taste_photo = Session(stored.photo_graph("taste"))
        self._taste_user = Session(stored.taste_user_graph())

    def embed(self, features: Floats, item_row: int | None) -> dict[Method, Floats]:
        """One photo's vector in each model, (1, width). An untrained item has no `item_row`."""
        item = np.array([self._unknown_item if item_row is None else item_row], np.int64)
        return {
            "taste": self._taste_photo(features=features[None], items=item),
            "elvis": self._elvis_photo(features=features[None]),
        }

    def add_photo(self, features: Floats, scores: Floats | None, item_row: int | None) -> int:
        """Add one photo's vectors, labels and signature, and return its row.

        There are no batches: a batch's size can move the last bits, and replicas must agree.
        """
        for name, vectors in self.embed(features, item_row).items():
            self.models[name].photos.add(vectors)
        self._labels.add(self.labeller(features[None], as_opinions([scores])))
        return self.signatures.add(self.simhash.signatures(features[None]))

    def labels_at(self, row: int) -> Labels:
        return Labels.of(self._labels[row])

    def shows_restaurants(self) -> bool:
        """Whether most trained photos are of food, drinks, interiors or exteriors."""
        return bool(np.isin(self._labels.published[:, SUBJECT], OF_A_RESTAURANT).mean() > 1 / 2)

    def label(self, features: Floats, scores: Floats | None = None) -> Labels:
        """The labels of a photo that is not in service. `scores` are the teacher's."""
        return Labels.of(self.labeller(features[None], as_opinions([scores]))[0])

    def add_user(self, photo_rows: Sequence[int], published_row: int | None = None) -> int:
        """Add the `taste` vector of a user with these photos, and return its row.

        If `published_row` already holds that vector, it is returned and nothing is added.
        """
        taste = self.models["taste"]
        vector = self._taste_user(photos=taste.photos.take(np.array(photo_rows)))
        if published_row is not None and np.allclose(vector, taste.users[published_row], atol=1e-5):
            return published_row
        return taste.users.add(vector[None])
