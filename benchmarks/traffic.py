"""Random requests that suit a site. Each is a method, a path and fields."""

from collections import Counter
from random import Random

from sqlalchemy import select

from palate.items.records import read_items
from palate_criteria.storage.schema import STARS_ALONE, read_schema
from palate_criteria.storage.tables import events, ratings
from palate_photos.storage.tables import photos

_EVENT_MIX = {"view": 88, "click": 10, "save": 1, "book": 1}
_RECOMMENDATIONS = "/v1/recommendations"


class Traffic:
    """`unknown` is the share of the users whom neither service has met."""

    def __init__(self, installation, unknown=0.0, seed=0):
        self._random, self._unknown = Random(seed), unknown
        with installation.home.database.read() as connection:

            def distinct(column):
                return sorted(connection.scalars(select(column).distinct()))

            self.diners = distinct(ratings.c.user_id) or distinct(events.c.user_id)
            self.authors = distinct(photos.c.user_id)
            self.details = read_items(connection, "criteria")
            self.items, self.albums = sorted(self.details), distinct(photos.c.item_id)
            self.criteria = (read_schema(connection) or STARS_ALONE).criteria
        tags = Counter(tag for item in self.details.values() for tag in item.get("tags") or ())
        self._tags = [tag for tag, _ in tags.most_common(8)]

    def user(self, known=None):
        if self._random.random() < self._unknown:
            return f"stranger-{self._random.randrange(10**6)}"
        return self._random.choice(known or self.diners)

    def author(self):
        return self.user(self.authors)

    def item(self):
        return self._random.choice(self.items)

    def album(self):
        return self._random.choice(self.albums)

    def top_ten(self):
        return "GET", _RECOMMENDATIONS, {"user_id": self.user()}

    def filtered(self):
        """By all that the site knows of its items."""
        like, chosen = self.details[self.item()], {}
        if self._tags:
            chosen["tags"] = [self._random.choice(self._tags)]
        if "price" in like:
            chosen["max_price"] = 3
        if "latitude" in like:
            chosen["near"] = {"latitude": like["latitude"], "longitude": like["longitude"], "km": 5}
        fields = {"user_id": self.user(), "filter": chosen, "exclude": [self.item()]}
        return "POST", _RECOMMENDATIONS, fields

    def similar(self):
        return "GET", "/v1/similar", {"item_id": self.item()}

    def history(self):
        entries = [
            {"item_id": self.item(), "overall": self._random.choice([None, 2, 4, 5])}
            for _ in range(5)
        ]
        return "POST", _RECOMMENDATIONS, {"history": entries}

    def party(self):
        return "POST", _RECOMMENDATIONS, {"user_ids": [self.user() for _ in range(4)]}

    def explanations(self):
        item_ids = [self.album() for _ in range(10)]
        return "POST", "/v1/explanations", {"user_id": self.author(), "item_ids": item_ids}

    def rating(self):
        overall, *given = (self._random.randint(1, 5) for _ in range(1 + len(self.criteria)))
        fields = {"user_id": self.user(), "item_id": self.item(), "overall": overall}
        fields["criteria"] = dict(zip(self.criteria, given, strict=True))
        return "PUT", "/v1/ratings", {"ratings": [fields]}

    def events(self):
        """A hundred: ten for each of ten users, as a page of cards gives."""
        kinds = iter(self._random.choices(list(_EVENT_MIX), _EVENT_MIX.values(), k=100))
        events = [
            {"user_id": user_id, "item_id": self.item(), "type": next(kinds)}
            for user_id in [self.user() for _ in range(10)]
            for _ in range(10)
        ]
        return "POST", "/v1/events", {"events": events}
