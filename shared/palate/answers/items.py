"""Items, as both services take and list them."""

from typing_extensions import TypedDict


class ItemDetails(TypedDict, total=False):
    """The one model of an item. Its table and the client's types follow from this."""

    name: str | None
    city: str | None
    tags: list[str] | None
    price: float | None
    latitude: float | None
    longitude: float | None
    hours: str | None
    time_zone: str | None
    chain: str | None
    hidden: bool


class Restaurant(ItemDetails):
    """`name` and `city` are always given, and the other details where they are set."""

    item_id: str


class Restaurants(TypedDict):
    items: list[Restaurant]
