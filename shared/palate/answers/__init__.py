"""The shapes of the services' answers. The services build them and the client returns them."""

from typing import Literal

from typing_extensions import TypedDict

Basis = Literal["personal", "fallback"]


class Answer(TypedDict):
    model_version: str
    method: str


class UserAnswer(Answer):
    basis: Basis


class Counts(TypedDict):
    added: int
    replaced: int
