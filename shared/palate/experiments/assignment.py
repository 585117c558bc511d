"""Each user's method, and the `answer_id` that proves it. Both follow from a secret alone."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from palate.answers import ANSWER_IDS_JOINED_BY

_DIGEST_BYTES = 12


class Assignment(NamedTuple):
    method: str
    answer_id: str


@dataclass(frozen=True)
class Experiment:
    name: str
    service: str
    methods: list[str]
    secret: str
    started_at: float
    stopped_at: float | None

    @cached_property
    def mark(self) -> str:
        """The prefix of every answer id that this experiment gives out."""
        return f"x{hashlib.sha256(self.secret.encode()).hexdigest()[:8]}-"

    def assign(self, user_id: str) -> Assignment:
        key = bytes.fromhex(self.secret)
        digest = hashlib.blake2s(user_id.encode(), key=key, digest_size=_DIGEST_BYTES).digest()
        return Assignment(self.methods[digest[0] % len(self.methods)], self.mark + digest[1:].hex())

    def credited(self, user_id: str, answer_id: str) -> str | None:
        """The user's method if this experiment gave them this `answer_id`, and otherwise None."""
        own = self.assign(user_id)
        return own.method if own.answer_id in answer_id.split(ANSWER_IDS_JOINED_BY) else None
