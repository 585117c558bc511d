"""`palate criteria export`: users' recommendations, with names and reasons."""

from functools import partial
from pathlib import Path
from typing import Any, Self

from palate.batches import map_batches
from palate.database.bulk import batched
from palate.files.columns import ReadOptions
from palate.files.export import as_exported, write_export
from palate.files.table import Table
from palate.home import Home
from palate.progress import progress
from palate.settings import Settings
from palate_criteria.online.index import CriteriaIndex
from palate_criteria.serving.lists import ListRequest, for_each_user
from palate_criteria.serving.replica import criteria_replica

_USERS_A_BATCH = 200
_FIRST_COLUMNS: dict[str, type] = {
    "user_id": str,
    "rank": int,
    "item_id": str,
    "score": float,
    "utility": float,
    "model_version": str,
}


class _Recommend:
    def __init__(self, index: CriteriaIndex, limit: int) -> None:
        self._index = index
        self._request = ListRequest(limit)

    @classmethod
    def loading(cls, settings: Settings, version: str, limit: int) -> Self:
        """A worker that loads the version itself, as it must on another machine."""
        return cls(criteria_replica(Home.open(settings)).serve(version), limit)

    def __call__(self, user_ids: list[str]) -> list[tuple[Any, ...]]:
        rows = []
        answers = for_each_user(self._index, user_ids, self._request)
        for user_id, answer in zip(user_ids, answers, strict=True):
            for rank, item in enumerate(answer["items"], 1):
                first = item["item_id"], item["score"], item["utility"], answer["model_version"]
                reasons = " ".join(reason["text"] for reason in item["reasons"])
                rows.append(
                    (user_id, rank, *first, *item["criteria"].values(), item["name"], reasons)
                )
        return rows


def export_recommendations(
    home: Home, path: Path, limit: int, users: Path | None, options: ReadOptions
) -> int:
    """Write a file of lists for the users in the table `users`, known or not, or else for all."""
    chosen = None
    if users:
        table = Table(users, ["user_id"], [], options)
        chosen = as_exported(users, table.ids("user_id"))
        table.faults.check()
    index = criteria_replica(home).snapshot()
    user_ids = index.user_ids() if chosen is None else dict.fromkeys(chosen)
    columns = _FIRST_COLUMNS | {f"predicted_{name}": float for name in index.schema.criteria}
    columns |= {"name": str, "reasons": str}
    batches = list(batched(user_ids, _USERS_A_BATCH))
    worker = partial(_Recommend, index, limit)
    if home.settings.ray_address:
        worker = partial(_Recommend.loading, home.settings, index.manifest.version, limit)
    results = map_batches(worker, batches, home.settings)
    return write_export(path, columns, progress(results, "Exporting", len(batches)))
