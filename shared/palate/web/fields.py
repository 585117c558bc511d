"""Request fields that both services share."""

from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)

from palate import limits
from palate.text import NO_NUL

_MOST_FIELDS = 64


def _number_as_text(value: Any) -> Any:
    whole = type(value) is int or (
        type(value) is float and value.is_integer() and abs(value) < 2**53
    )
    return str(int(value)) if whole else value


Id = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=limits.ID_LENGTH, pattern=NO_NUL
    ),
    BeforeValidator(_number_as_text),
    WithJsonSchema({"type": ["string", "integer"], "minLength": 1, "maxLength": limits.ID_LENGTH}),
]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_LENGTH, pattern=NO_NUL)]
Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Limit = Annotated[int, Field(ge=1, le=limits.RESULTS)]
ScoredIds = Annotated[list[Id], Field(max_length=limits.SCORED_IDS, fail_fast=True)]
ListedIds = Annotated[list[Id], Field(max_length=limits.LISTED_IDS, fail_fast=True)]


def _few_criteria(named: Any) -> Any:
    if isinstance(named, dict) and len(named) > limits.CRITERIA:
        raise ValueError(f"there are over {limits.CRITERIA} criteria")
    return named


# `max_length` would be checked only after every entry had been.
FewCriteria = BeforeValidator(_few_criteria)


class Strict(BaseModel):
    """A misspelt field is an error, not a silently different answer."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, given: Any) -> Any:
        """Otherwise a million unknown fields would build a million errors."""
        if isinstance(given, dict) and len(given) > _MOST_FIELDS:
            raise ValueError(f"there are over {_MOST_FIELDS} fields")
        return given
