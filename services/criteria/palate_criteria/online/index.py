"""One published version, with the ratings, events and items that have changed since."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from sqlalchemy import Connection

from palate.arrays import Floats, Ints
from palate.database.bulk import batched
from palate.database.journal import Changes
from palate.items.records import read_arrivals, read_items
from palate.limits import DAY_SECONDS
from palate.registry.artifacts import Artifact, Manifest
from palate.replica.cache import Cache
from palate.replica.overlay import Overlay
from palate_criteria.data.feedback import Kind
from palate_criteria.online.catalogue import Catalogue
from palate_criteria.online.changed_users import ChangedUser, changed_users, deltas_of
from palate_criteria.online.fold_in import fold_in, has_same_ratings
from palate_criteria.ranking.model import Recommender
from palate_criteria.ranking.user import UserState
from palate_criteria.storage import codec
from palate_criteria.storage.events import read_events
from palate_criteria.storage.ratings import read_ratings
from palate_criteria.storage.schema import Schema, read_schema
from palate_criteria.utility.formula import DEFAULT_UTILITY, UtilityMethod

_MOST_PENDING = 256


@dataclass(frozen=True)
class CriteriaIndex:
    """What a request is answered from. `users` has each one's trained row, or their changed rows.

    Updating items copies their arrays. So that a write costs the same in any catalogue, deltas are
    `pending` until a request needs them, or there are enough to be worth the copy.
    """

    manifest: Manifest
    schema: Schema
    settled: Catalogue
    published_users: Overlay[int]
    users: Overlay[int | ChangedUser]
    cache: Cache
    reach_km: float
    revision: int = 0
    items_revision: int = 0
    pending: tuple[tuple[Ints, Ints], ...] = ()

    @property
    def published(self) -> Recommender:
        """The model as it was trained. `catalogue.model` is the live one."""
        return self.settled.published

    @cached_property
    def catalogue(self) -> Catalogue:
        return _settle(self.settled, self.pending)

    def with_catalogue(self, catalogue: Catalogue) -> Self:
        return replace(self, settled=catalogue, pending=())

    @classmethod
    def load(cls, artifact: Artifact, connection: Connection, reach_km: float) -> Self:
        """Load a published version. Users are as trained, until `updated` brings in changes."""
        stored, items = codec.decode(artifact), read_items(connection, "criteria")
        rows = {user_id: row for row, user_id in enumerate(stored.user_ids)}
        catalogue = Catalogue.of(stored.recommender, stored.item_ids, items)
        return cls(
            manifest=artifact.manifest,
            schema=stored.schema,
            settled=catalogue.with_arrivals(read_arrivals(connection, "criteria")),
            published_users=Overlay(rows),
            users=Overlay(rows),
            cache=Cache(),
            reach_km=reach_km,
        )

    def updated(self, connection: Connection, changes: Changes) -> Self:
        """A copy with `changes` applied. Changed users' new rows replace their old ones."""
        schema, users = self._current_schema(connection), self.users
        catalogue, pending = self.settled, list(self.pending)
        if "catalogue" in vars(self):
            catalogue, pending = self.catalogue, []

        def add_deltas(items: Ints, deltas: Ints) -> None:
            nonlocal catalogue, pending
            pending.append((items, deltas))
            rows = sum(len(own) for own, _ in pending)
            if len(pending) > _MOST_PENDING or rows > len(catalogue.ids):
                catalogue, pending = _settle(catalogue, pending), []

        batches = list(batched(changes.users))
        for user_ids in batches:
            known = (user for user in map(users.get, user_ids) if user is not None)
            items, deltas = deltas_of(catalogue, known)
            add_deltas(items, -deltas)
        details = read_items(connection, "criteria", changes.items)
        items_changed = bool(changes.deleted_items or catalogue.changed(details))
        if items_changed:  # they may be renumbered
            catalogue, pending = _settle(catalogue, pending), []
            catalogue = catalogue.without(changes.deleted_items).with_details(details)
            catalogue = catalogue.with_arrivals(read_arrivals(connection, "criteria", details))
        for user_ids in batches:
            ratings = read_ratings(connection, "user", user_ids)
            events = read_events(connection, "user", user_ids, self._views_since())
            changed = changed_users(ratings, events, schema, catalogue, self.revision)
            add_deltas(*deltas_of(catalogue, changed.values()))
            users = users.updated({user_id: changed.get(user_id) for user_id in user_ids})
        catalogue = catalogue.with_leavers(self._leavers(changes, users))
        return replace(
            self,
            schema=schema,
            settled=catalogue,
            pending=tuple(pending),
            published_users=self.published_users.updated(dict.fromkeys(changes.deleted_users)),
            users=users,
            revision=self.revision + 1,
            items_revision=self.items_revision + items_changed,
        )

    def resolve(self, user_id: str, method: UtilityMethod = DEFAULT_UTILITY) -> UserState:
        user = self.users.get(user_id)
        if user is None:
            return self.published.cold_start_user(method)
        if isinstance(user, int):
            return self.published.user_state(user, method)
        state, catalogue = self.published.cold_start_user(method), self.catalogue
        if len(user.records):
            key = user_id, user.revision, method
            state = self.cache(key, lambda: self._folded_in(user_id, user, method))
        return state._replace(items=user.items_in(catalogue), ignored=user.ignored_in(catalogue))

    def published_user(self, user_id: str) -> UserState:
        """The user as training knew them, whatever they have rated since."""
        user = self.published_users.get(user_id)
        return self.published.cold_start_user() if user is None else self.published.user_state(user)

    def on_scale(self, unit: Floats) -> Floats:
        return self.schema.scale.from_unit(unit.astype(np.float64))

    def user_ids(self) -> list[str]:
        return sorted(user_id for user_id, _ in self.users.items())

    def _folded_in(self, user_id: str, user: ChangedUser, method: UtilityMethod) -> UserState:
        """A changed user's state. If only their events changed, the trained taste is kept."""
        published, rows = self.published_users.get(user_id), user.rows(self.published.history)
        if published is None or not has_same_ratings(self.published, published, rows.ratings):
            return fold_in(self.published, rows, method)
        signals = self.published.interaction_weights.signals(rows)
        return self.published.user_state(published, method)._replace(
            items=rows.items, signals=signals
        )

    def _leavers(self, changes: Changes, users: Overlay[int | ChangedUser]) -> dict[int, bool]:
        """For each changed user that training saw, whether they have lost a target since."""
        found = {}
        for user_id in {*changes.users, *changes.deleted_users}:
            if (row := self.published_users.get(user_id)) is not None:
                user = None if user_id in changes.deleted_users else users.get(user_id)
                is_whole = isinstance(user, ChangedUser) and user.has_all(
                    self.published.history, row
                )
                found[row] = not is_whole
        return found

    def _views_since(self) -> float | None:
        """The oldest views to read. They are most of the rows, and often count only for fatigue."""
        if self.published.interaction_weights.is_informative[Kind.VIEW]:
            return None
        return time.time() - (self.published.config.fatigue_days + 1) * DAY_SECONDS

    def _current_schema(self, connection: Connection) -> Schema:
        """The schema, with the recorded scale if the model was trained before any rating."""
        recorded = None if self.published.has_ratings else read_schema(connection)
        return replace(self.schema, scale=recorded.scale) if recorded else self.schema


def _settle(catalogue: Catalogue, pending: Sequence[tuple[Ints, Ints]]) -> Catalogue:
    if not pending:
        return catalogue
    items, deltas = map(np.concatenate, zip(*pending, strict=True))
    return catalogue.with_deltas(items, deltas)
