"""Reading back all that is stored of one user."""

import math
from typing import Any

from sqlalchemy import Row, select

from palate.answers.criteria import StoredEvent, StoredRating, UserFeedback
from palate.database.connection import Database
from palate.files.dates import as_iso
from palate_criteria.storage.ratings import read_ratings
from palate_criteria.storage.schema import STARS_ALONE, read_schema
from palate_criteria.storage.tables import events


def feedback_of(database: Database, user_id: str) -> UserFeedback:
    own = select(events).where(events.c.user_id == user_id)
    with database.read() as connection:
        schema = read_schema(connection) or STARS_ALONE
        ratings = list(read_ratings(connection, "user", [user_id]))
        found = connection.execute(own.order_by(events.c.date.desc(), events.c.identity)).all()
    ratings.sort(key=lambda rating: (-(rating.date or -math.inf), rating.item_id))
    # By way of text, so that a stored 4.3 does not come back as 4.300000190734863.
    scores = schema.stars(rating.scores for rating in ratings).astype(str)
    return UserFeedback(
        user_id=user_id,
        ratings=[
            StoredRating(
                item_id=rating.item_id,
                overall=overall,
                criteria={
                    n: r for n, r in zip(schema.criteria, given, strict=True) if not math.isnan(r)
                },
                date=None if rating.date is None else as_iso(rating.date),
            )
            for rating, (overall, *given) in zip(
                ratings, scores.astype(float).tolist(), strict=True
            )
        ],
        events=list(map(_stored_event, found)),
    )


def _stored_event(row: Row[Any]) -> StoredEvent:
    event = StoredEvent(
        item_id=row.item_id,
        type=row.type,
        date=as_iso(row.date),
        answer_id=row.answer_id,
        photo_id=row.photo_id,
    )
    if row.at is not None:
        event["at"] = as_iso(row.at)
    return event
