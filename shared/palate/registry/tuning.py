"""When a training must tune again, and may not keep the served version's settings."""

import math
import time
from datetime import UTC, datetime
from typing import Any, Self

import orjson
from pydantic import BaseModel

from palate.limits import DAY_SECONDS
from palate.progress import say
from palate.registry.artifacts import Manifest, Validation

_MOST_DAYS = 30
# Of the rows that a model learns from, and of any other count.
MOST_GROWTH, _MOST_OTHER_GROWTH = 1.05, 1.25
# Too few to tune on, beside all the rows.
_TRICKLE_SHARE, _LARGEST_TRICKLE = 0.005, 100
_STANDARD_ERRORS = 2


class Tuning(BaseModel):
    """A record of when, and on what data, settings were tuned. Versions that reuse them copy it.

    The keys of `given` and `counts` are plural, for messages. The first count is of the rows that
    the model learns from.
    """

    at: float
    given: dict[str, Any]
    counts: dict[str, int]
    validation: Validation | None = None

    @classmethod
    def now(cls, given: dict[str, Any], counts: dict[str, int]) -> Self:
        return cls(at=time.time(), given=orjson.loads(orjson.dumps(given)), counts=counts)

    def as_setting(self, validation: Validation | None) -> dict[str, Any]:
        return {"tuning": self.model_copy(update={"validation": validation}).model_dump()}

    def kept_from(self, served: Manifest | None) -> Self | None:
        """The served version's tuning, or None if this data needs a new one. Prints the choice."""
        if served is None:
            return None
        if "tuning" not in served.settings:
            say("Tuning again: the served version does not record how it was tuned")
            return None
        earlier = self.model_validate(served.settings["tuning"])
        if cause := self._differs_from(earlier):
            say(f"Tuning again: {cause}")
            return None
        day = datetime.fromtimestamp(earlier.at, UTC).date()
        say(f"Keeping the settings that were tuned on {day}; --retune chooses them again")
        return earlier

    def holds_up(self, validation: Validation | None) -> bool:
        """Whether its settings lead the baseline about as far as they did. Says so if not."""
        holds = not (self.validation or validation)
        if self.validation and validation:
            error = math.hypot(self.validation.error, validation.error)
            holds = self.validation.margin - validation.margin <= _STANDARD_ERRORS * error
        if not holds:
            say("Tuning again: those settings now do worse on validation")
        return holds

    def _differs_from(self, earlier: Self) -> str | None:
        if self.at - earlier.at > _MOST_DAYS * DAY_SECONDS:
            return f"the settings are over {_MOST_DAYS} days old"
        for name, value in self.given.items():
            if earlier.given.get(name) != value:
                return f"the {name} have changed"
        trickle = min(_LARGEST_TRICKLE, _TRICKLE_SHARE * next(iter(self.counts.values())))
        for at, (name, count) in enumerate(self.counts.items()):
            before, most = earlier.counts.get(name, 0), _MOST_OTHER_GROWTH if at else MOST_GROWTH
            if max(count, before) > most * min(count, before) and abs(count - before) > trickle:
                return f"{name} have gone from {before:,} to {count:,}"
        return None
