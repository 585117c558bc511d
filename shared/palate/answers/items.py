"""The list of items, which both services give."""

from typing_extensions import TypedDict


class Restaurant(TypedDict):
    item_id: str
    name: str | None
    city: str | None


class Restaurants(TypedDict):
    items: list[Restaurant]
