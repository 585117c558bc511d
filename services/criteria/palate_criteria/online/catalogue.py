"""The items that can be scored now, and a model that covers them."""

import time
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from rpds import HashTrieMap

from palate.answers.items import ItemDetails
from palate.arrays import Bools, Floats, Ints
from palate.hours import Schedules
from palate.limits import DAY_SECONDS
from palate.replica.overlay import Overlay
from palate.text import folded
from palate_criteria.data.places import detail_columns
from palate_criteria.explain.facts import Facts
from palate_criteria.online.item_updates import summed_by_item, with_updated_items
from palate_criteria.ranking.model import Recommender


@dataclass(frozen=True)
class Catalogue:
    """The live items. Trained ones keep their numbers. Newer ones follow in id order, so that
    every replica breaks a tie alike. A change copies only the arrays that it touches.

    `model` is the live one: the `published` one with the items' details and `deltas` applied.
    Deltas are kept by a trained item's number, or a newer one's id.
    `points` and `prices` are exact, for filters, and NaN where unknown. `hours` has codes of
    `schedules`, and `arrivals` when each item was added, or 0 for one that the site began with.
    `has_left` marks the trained users who have since lost a rating, booking or visit.
    """

    published: Recommender
    model: Recommender
    deltas: "HashTrieMap[int | str, Ints]"
    trained_numbers: Overlay[int]
    ids: list[str]
    items: Overlay[ItemDetails]
    visible: Bools
    points: Floats
    prices: Floats
    hours: Ints
    schedules: Schedules
    arrivals: Floats
    has_left: Bools

    @classmethod
    def of(cls, model: Recommender, trained_ids: list[str], items: dict[str, ItemDetails]) -> Self:
        numbers = Overlay({item_id: number for number, item_id in enumerate(trained_ids)})
        count = len(trained_ids)
        trained = cls(
            published=model,
            model=model,
            deltas=HashTrieMap(),
            trained_numbers=numbers,
            ids=trained_ids,
            items=Overlay({}),
            visible=np.zeros(count, bool),
            points=np.zeros((count, 3)),
            prices=np.zeros(count),
            hours=np.zeros(count, np.int32),
            schedules=Schedules(),
            arrivals=np.zeros(count),
            has_left=np.zeros(model.history.user_count, bool),
        )
        return trained.with_details(items)

    @property
    def trained_count(self) -> int:
        return len(self.model.mf.item_factors)

    @cached_property
    def facts(self) -> Facts:
        return Facts.of(self.model, self.has_left, self.visible, self.arrivals)

    def number(self, item_id: str) -> int | None:
        if (trained := self.trained_numbers.get(item_id)) is not None:
            return trained
        at = bisect_left(self.ids, item_id, lo=self.trained_count)
        return at if self.ids[at : at + 1] == [item_id] else None

    def numbers(self, item_ids: Sequence[str]) -> Ints:
        """The numbers of these items, which must all be in the catalogue, hidden or not."""
        return np.array([self.number(item_id) for item_id in item_ids], np.int32)

    def find(self, item_ids: Iterable[str]) -> tuple[Ints, list[str]]:
        """The numbers of the visible items, in order, and the ids of the rest."""
        numbers, unknown = [], []
        for item_id in item_ids:
            number = self.number(item_id)
            if number is not None and self.visible[number]:
                numbers.append(number)
            else:
                unknown.append(item_id)
        return np.array(numbers, np.int32), unknown

    def in_city(self, city: str | None) -> Bools:
        if not city:
            return self.visible
        return np.asarray(self.visible & self.model.places.cities.named(folded(city)))

    def new_since(self) -> float:
        """The time after which an item must have arrived to count as new."""
        return time.time() - self.model.config.new_days * DAY_SECONDS

    def with_arrivals(self, arrivals: Mapping[str, float]) -> Self:
        """A copy with these times of arrival. The items must be in the catalogue."""
        if not arrivals:
            return self
        times = self.arrivals.copy()
        times[self.numbers(list(arrivals))] = list(arrivals.values())
        return replace(self, arrivals=times)

    def with_leavers(self, have_left: Mapping[int, bool]) -> Self:
        if all(self.has_left[user] == has_left for user, has_left in have_left.items()):
            return self
        has_left = self.has_left.copy()
        has_left[list(have_left)] = list(have_left.values())
        return replace(self, has_left=has_left)

    def without(self, deleted: Set[str]) -> Self:
        """A copy without these items. What training learned of them is out of reach for good."""
        numbers = [number for number in map(self.number, deleted) if number is not None]
        if not numbers:
            return self
        visible = self.visible.copy()
        visible[numbers] = False
        gone = dict.fromkeys(deleted)
        places = self.model.places.with_details({number: {} for number in numbers})
        catalogue = replace(
            self,
            model=replace(self.model, places=places),
            trained_numbers=self.trained_numbers.updated(gone),
            items=self.items.updated(gone),
            deltas=reduce(HashTrieMap.discard, deleted, self.deltas),
            visible=visible,
        )
        untrained = {self.ids[number] for number in numbers if number >= self.trained_count}
        return catalogue._renumbered(set(), untrained)

    def changed(self, items: Mapping[str, ItemDetails]) -> dict[str, ItemDetails]:
        return {key: details for key, details in items.items() if details != self.items.get(key)}

    def with_details(self, items: Mapping[str, ItemDetails]) -> Self:
        changed = self.changed(items)
        if not changed:
            return self
        arrivals = {item_id for item_id in changed if self.number(item_id) is None}
        catalogue = replace(self, items=self.items.updated(changed))
        return catalogue._renumbered(arrivals, set())._marking(changed)

    def with_deltas(self, items: Ints, deltas: Ints) -> Self:
        """A copy with a row of `deltas` added to each of `items`, which may repeat."""
        if not len(items):
            return self
        touched, summed = summed_by_item(items, deltas)
        count = self.trained_count
        keys = [item if item < count else self.ids[item] for item in touched.tolist()]
        for row, earlier in enumerate(map(self.deltas.get, keys)):
            if earlier is not None:
                summed[row] += earlier
        model = with_updated_items(self.model, self.published, touched, summed)
        kept = self.deltas.update(zip(keys, map(np.ndarray.copy, summed), strict=True))
        return replace(self, model=model, deltas=kept)

    def _renumbered(self, arrivals: Set[str], departures: Set[str]) -> Self:
        if not (arrivals or departures):
            return self
        count = self.trained_count
        staying = [item_id for item_id in self.ids[count:] if item_id not in departures]
        ids = self.ids[:count] + sorted([*staying, *arrivals])
        left = [bisect_left(self.ids, item_id, lo=count) for item_id in departures]
        joined = [count + bisect_left(staying, item_id) for item_id in sorted(arrivals)]

        def moved(rows: NDArray[Any]) -> NDArray[Any]:
            return np.insert(np.delete(rows, left, axis=0), joined, 0, axis=0)

        model = self.model.with_item_rows(moved)
        return replace(
            self,
            model=model,
            ids=ids,
            visible=moved(self.visible),
            hours=moved(self.hours),
            arrivals=moved(self.arrivals),
            points=moved(self.points),
            prices=moved(self.prices),
        )

    def _marking(self, items: Mapping[str, ItemDetails]) -> Self:
        """A copy with these items' details carried into the masks and the model."""
        numbered = dict(zip(self.numbers(list(items)).tolist(), items.values(), strict=True))
        visible, hours = self.visible.copy(), self.hours.copy()
        visible[list(numbered)] = [not details.get("hidden") for details in numbered.values()]
        schedules, hours[list(numbered)] = self.schedules.with_items(numbered.values())
        points, prices = self.points.copy(), self.prices.copy()
        points[list(numbered)], prices[list(numbered)] = detail_columns(numbered.values())
        return replace(
            self,
            model=replace(self.model, places=self.model.places.with_details(numbered)),
            visible=visible,
            hours=hours,
            schedules=schedules,
            points=points,
            prices=prices,
        )
