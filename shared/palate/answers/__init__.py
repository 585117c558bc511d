"""The shapes of the services' answers. The services build them and the client returns them."""

from typing import Literal

from typing_extensions import TypedDict

Basis = Literal["personal", "fallback"]
# An event may quote several answers, as for a list and its photos.
ANSWER_IDS_JOINED_BY = "~"


class Answer(TypedDict):
    model_version: str
    method: str


class UserAnswer(Answer):
    basis: Basis


class Quotable(UserAnswer):
    """Events quote `answer_id`. Only one from an experiment credits them to a method."""

    answer_id: str


def plain_answer_id(version: str, method: str) -> str:
    return f"{version}.{method}"


class Counts(TypedDict):
    added: int
    replaced: int
