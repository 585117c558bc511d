"""The routes for items and users that both services offer."""

from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request
from pydantic import Field

from palate import limits
from palate.answers import Counts
from palate.answers.items import ItemDetails, Restaurants
from palate.database.connection import Service
from palate.database.keys import Key
from palate.details import Chain, Hours, Price, Tags, TimeZone
from palate.errors import BadInput
from palate.items.records import put_items, read_items
from palate.web.auth.access import EVERYONE, WRITERS, caller
from palate.web.context import Context, context_of
from palate.web.fields import Id, Latitude, ListedIds, Longitude, Strict, Text, TextId, example
from palate.web.routes import v1_router

QueryIds = Annotated[list[TextId] | None, Query()]


class ItemFields(Strict):
    item_id: Id
    name: Text | None = None
    city: Text | None = None
    tags: Tags | None = None
    price: Price | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None
    hours: Hours | None = None
    time_zone: TimeZone | None = None
    chain: Chain | None = None
    hidden: bool = False


class ItemsBody(Strict):
    model_config = example(items=[{"item_id": "example", "name": "The Example", "tags": ["Thai"]}])
    items: list[ItemFields] = Field(max_length=limits.WRITTEN_ROWS, fail_fast=True)


class UserIds(Strict):
    model_config = example(user_ids=["example"])
    user_id: Id | None = None
    user_ids: ListedIds = Field(default_factory=list)


class ItemIds(Strict):
    model_config = example(item_ids=["example"])
    item_id: Id | None = None
    item_ids: ListedIds = Field(default_factory=list)


def named_ids(name: str, in_query: list[str] | None, body: Strict | None) -> list[str]:
    """The sorted, distinct ids to delete, from the query and the body's `name` or its plural."""
    given = body.model_dump() if body else {}
    ids = [*(in_query or []), *given.get(f"{name}s", []), *filter(None, [given.get(name)])]
    if not ids and body is None:
        raise BadInput(f"give {name} in the query, or {name}s in the body")
    return sorted(set(ids))


async def list_restaurants(context: Context[Any], key: Key, services: list[Service]) -> Restaurants:
    def read() -> Restaurants:
        items: dict[str, ItemDetails] = {}
        with context.home.database.read() as connection:
            for service in services:
                items |= read_items(connection, service, key.item_ids or None)
        return Restaurants(
            items=[
                {"item_id": item_id, "name": None, "city": None, **item}
                for item_id, item in sorted(items.items())
                if not item.get("hidden")
            ]
        )

    return await context.waiting.run(read)


everyone, writers = v1_router(EVERYONE), v1_router(WRITERS)


@everyone.get("/items")
async def list_items(request: Request) -> Restaurants:
    """The visible items; for an owner, only their own."""
    context = context_of(request)
    return await list_restaurants(context, caller(request), [context.replica.service])


@writers.put("/items")
async def write_items(request: Request, body: ItemsBody) -> Counts:
    """Create items, or set the fields given and leave the others."""
    fields: dict[str, Any] = {}
    for item in body.items:
        given = item.model_dump(exclude_unset=True, exclude={"item_id"})
        fields.setdefault(item.item_id, {}).update(given)
    added = await context_of(request).write(request, partial(put_items, fields=fields))
    return Counts(added=added, replaced=len(fields) - added)


@writers.delete("/users", status_code=204)
async def delete_users(
    request: Request, user_id: QueryIds = None, body: UserIds | None = None
) -> None:
    """Delete all that this service holds of the users."""
    await context_of(request).delete(request, "user", named_ids("user_id", user_id, body))


@writers.delete("/items", status_code=204)
async def delete_items(
    request: Request, item_id: QueryIds = None, body: ItemIds | None = None
) -> None:
    """Delete all that this service holds of the items."""
    await context_of(request).delete(request, "item", named_ids("item_id", item_id, body))
