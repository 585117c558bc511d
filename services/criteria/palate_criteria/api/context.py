"""What the criteria service holds."""

from functools import partial

from fastapi import Request

from palate.home import Home
from palate.web.context import Context
from palate_criteria.serving.index import CriteriaIndex, criteria_replica
from palate_criteria.storage.ratings import Side, delete_all_of


class CriteriaContext(Context[CriteriaIndex]):
    def __init__(self, home: Home, auth: bool) -> None:
        super().__init__(criteria_replica(home), auth)

    async def delete(self, request: Request, kind: Side, ids: list[str]) -> None:
        await self.write(request, partial(delete_all_of, side=kind, ids=ids))


def context_of(request: Request) -> CriteriaContext:
    context: CriteriaContext = request.scope["context"]
    return context


def index_of(request: Request) -> CriteriaIndex:
    return context_of(request).replica.current
