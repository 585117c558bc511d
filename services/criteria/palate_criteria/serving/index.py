"""One published version, with the ratings, events and items that have changed since."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sqlalchemy import Connection

from palate.arrays import Floats
from palate.database.bulk import batched
from palate.database.items import read_items
from palate.database.journal import Changes
from palate.home import Home
from palate.registry.artifacts import Artifact, Manifest
from palate.registry.cache import Cache
from palate.registry.overlay import Overlay
from palate.registry.replica import Replica
from palate_criteria.models.features import FEATURE_COUNT
from palate_criteria.models.feedback import Feedback
from palate_criteria.models.methods import METHODS
from palate_criteria.models.pipeline import Query, score_candidates
from palate_criteria.models.ratings import Ratings
from palate_criteria.models.recommender import Recommender, UserState
from palate_criteria.models.standing import in_order
from palate_criteria.models.utility import DEFAULT_UTILITY, UTILITY_METHODS, UtilityMethod
from palate_criteria.serving.catalogue import Catalogue
from palate_criteria.serving.changed_users import ChangedUser, changed_users, shifts_of
from palate_criteria.storage import codec
from palate_criteria.storage.events import read_events
from palate_criteria.storage.ratings import read_ratings
from palate_criteria.storage.schema import Schema, read_schema


@dataclass(frozen=True)
class CriteriaIndex:
    """`model` is as published. `users` has each user's row in it, or their changed rows."""

    manifest: Manifest
    schema: Schema
    model: Recommender
    catalogue: Catalogue
    published_users: Overlay[int]
    users: Overlay[int | ChangedUser]
    cache: Cache
    revision: int = 0

    @classmethod
    def load(cls, artifact: Artifact, connection: Connection) -> Self:
        """Users are as published, until `updated` brings in the changes since."""
        stored, items = codec.decode(artifact), read_items(connection, "criteria")
        rows = {user_id: row for row, user_id in enumerate(stored.user_ids)}
        return cls(
            manifest=artifact.manifest,
            schema=stored.schema,
            model=stored.recommender,
            catalogue=Catalogue.of(stored.recommender, stored.item_ids, items),
            published_users=Overlay(rows),
            users=Overlay(rows),
            cache=Cache(),
        )

    def updated(self, connection: Connection, changes: Changes) -> Self:
        """Each changed user's old rows are taken out of their items, and the new ones put in."""
        schema, catalogue, users = self._current_schema(connection), self.catalogue, self.users
        batches = list(batched(changes.users))
        for user_ids in batches:
            known = (user for user in map(users.get, user_ids) if user is not None)
            items, shifts = shifts_of(catalogue, known)
            catalogue = catalogue.with_shifts(items, -shifts)
        details = read_items(connection, "criteria", changes.items)
        catalogue = catalogue.without(changes.deleted_items).with_details(details)
        for user_ids in batches:
            ratings = read_ratings(connection, "user", user_ids)
            events = read_events(connection, "user", user_ids)
            changed = changed_users(ratings, events, schema, catalogue, self.revision)
            catalogue = catalogue.with_shifts(*shifts_of(catalogue, changed.values()))
            users = users.updated({user_id: changed.get(user_id) for user_id in user_ids})
        return replace(
            self,
            schema=schema,
            catalogue=catalogue,
            published_users=self.published_users.updated(dict.fromkeys(changes.deleted_users)),
            users=users,
            revision=self.revision + 1,
        )

    def warm(self) -> None:
        """numba compiles again for each layout of an array, and one row is laid out apart."""
        model, visible = self.catalogue.model, self.catalogue.visible
        model.history.users_by_item  # noqa: B018 - cached, or a first request would wait for it
        if self.model.follows_items:
            self.model.rating_sums  # noqa: B018 - cached, or the first write would wait for it
        for count in (1, 2):
            items = np.zeros(count, np.int32)
            values = model.predict(model.cold_start_user(), items)
            rows = Feedback.of_ratings(Ratings(items, items, values, 1, len(visible), 0))
            newcomers = [model.fold_in(rows, method) for method in UTILITY_METHODS]
            for user in (model.user_state(0), model.cold_start_user(), *newcomers):
                score_candidates(METHODS["blend"], Query(model, user, visible, count, {}))
                features = np.zeros((count, FEATURE_COUNT), np.float32)
                model.blend.score(features, values[:, 0], user.utility_params.utility(values))
        # Items may get their first details later.
        placed = replace(model, places=model.places.with_details({0: {"tags": ["any"]}}))
        query = Query(placed, user, visible, 1, {})
        candidates, _ = score_candidates(METHODS["blend"], query)
        shown = candidates.take(np.arange(len(candidates.items)))
        for asking in (query, query._replace(user=model.user_state(0))):
            in_order(METHODS["blend"].causes(asking, shown).gains, model.standing, shown.items)
        user.been_to  # noqa: B018 - compiles

    def resolve(self, user_id: str, method: UtilityMethod = DEFAULT_UTILITY) -> UserState:
        user = self.users.get(user_id)
        if user is None:
            return self.model.cold_start_user(method)
        if isinstance(user, int):
            return self.model.user_state(user, method)
        key = user_id, user.revision, method
        state = self.cache(key, lambda: self._folded_in(user_id, user.rows, method))
        return state._replace(items=user.items_in(self.catalogue))

    def published_user(self, user_id: str) -> UserState:
        """The user as training knew them, whatever they have rated since."""
        user = self.published_users.get(user_id)
        return self.model.cold_start_user() if user is None else self.model.user_state(user)

    def on_scale(self, unit: Floats) -> Floats:
        return self.schema.scale.from_unit(unit.astype(np.float64))

    def user_ids(self) -> list[str]:
        return sorted(user_id for user_id, _ in self.users.items())

    def _folded_in(self, user_id: str, rows: Feedback, method: UtilityMethod) -> UserState:
        """Events alone leave what training learned from the user's ratings as it is."""
        published = self.published_users.get(user_id)
        if published is None or not self.model.has_ratings_of(published, rows.ratings):
            return self.model.fold_in(rows, method)
        signals = self.model.weighing.signals(rows)
        return self.model.user_state(published, method)._replace(items=rows.items, signals=signals)

    def _current_schema(self, connection: Connection) -> Schema:
        """A model of events alone was trained before any rating could set the scale."""
        recorded = None if self.model.has_ratings else read_schema(connection)
        return replace(self.schema, scale=recorded.scale) if recorded else self.schema


def criteria_replica(home: Home) -> Replica[CriteriaIndex]:
    return Replica(home, "criteria", CriteriaIndex.load, codec.FORMAT)
