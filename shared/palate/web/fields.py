"""Request fields that both services share."""

import json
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
from palate.details import DEGREES
from palate.text import NO_NUL

_MOST_FIELDS = 64


def _number_as_text(value: Any) -> Any:
    whole = type(value) is int or (
        type(value) is float and value.is_integer() and abs(value) < 2**53
    )
    return str(int(value)) if whole else value


# In a query or a form, where all is text.
TextId = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=limits.ID_LENGTH, pattern=NO_NUL
    ),
]
Id = Annotated[
    TextId,
    BeforeValidator(_number_as_text),
    WithJsonSchema({"type": ["string", "integer"], "minLength": 1, "maxLength": limits.ID_LENGTH}),
]
# Of the generated town. Swagger UI fills a query from `example`, and not from `examples`.
EXAMPLE_USER = Field(json_schema_extra={"example": "diner-1"})
UserId = Annotated[TextId, EXAMPLE_USER]
ItemId = Annotated[TextId, Field(json_schema_extra={"example": "place-1"})]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_LENGTH, pattern=NO_NUL)]
Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Limit = Annotated[int, Field(ge=1, le=limits.RESULTS)]
Offset = Annotated[int, Field(ge=0, le=limits.OFFSET)]
Latitude = Annotated[Number, Field(ge=-DEGREES["latitude"], le=DEGREES["latitude"])]
Longitude = Annotated[Number, Field(ge=-DEGREES["longitude"], le=DEGREES["longitude"])]
ScoredIds = Annotated[list[Id], Field(max_length=limits.SCORED_IDS, fail_fast=True)]
ListedIds = Annotated[list[Id], Field(max_length=limits.LISTED_IDS, fail_fast=True)]


def _few_criteria(named: Any) -> Any:
    if isinstance(named, dict) and len(named) > limits.CRITERIA:
        raise ValueError(f"there are over {limits.CRITERIA} criteria")
    return named


# `max_length` would be checked only after every entry had been.
FewCriteria = BeforeValidator(_few_criteria)


def _without_defaults(schema: dict[str, Any]) -> None:
    """Move defaults to descriptions, since TypeScript generators make such fields required."""
    for field in schema["properties"].values():
        if (default := field.pop("default", None)) is not None:
            field["description"] = f"Default: {json.dumps(default)}"


def example(**fields: Any) -> ConfigDict:
    """A model config with an example request body, which must work on the generated town."""

    def describe(schema: dict[str, Any]) -> None:
        _without_defaults(schema)
        schema["examples"] = [fields]

    return ConfigDict(json_schema_extra=describe)


class Strict(BaseModel):
    """A misspelt field is an error, not a silently different answer."""

    model_config = ConfigDict(extra="forbid", json_schema_extra=_without_defaults)

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, given: Any) -> Any:
        """Refuse too many fields early, or a million unknown ones would build a million errors."""
        if isinstance(given, dict) and len(given) > _MOST_FIELDS:
            raise ValueError(f"there are over {_MOST_FIELDS} fields")
        return given
