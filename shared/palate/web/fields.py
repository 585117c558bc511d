"""Request fields that both services share."""

from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    WithJsonSchema,
)

from palate import limits

# PostgreSQL cannot store NUL.
_NO_NUL = r"^[^\x00]*$"


def _number_as_text(value: Any) -> Any:
    whole = type(value) is int or (
        type(value) is float and value.is_integer() and abs(value) < 2**53
    )
    return str(int(value)) if whole else value


Id = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=limits.ID_LENGTH, pattern=_NO_NUL
    ),
    BeforeValidator(_number_as_text),
    WithJsonSchema({"type": ["string", "integer"], "minLength": 1, "maxLength": limits.ID_LENGTH}),
]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_LENGTH, pattern=_NO_NUL)]
Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Limit = Annotated[int, Field(ge=1, le=limits.RESULTS)]
ScoredIds = Annotated[list[Id], Field(max_length=limits.SCORED_IDS, fail_fast=True)]
ListedIds = Annotated[list[Id], Field(max_length=limits.LISTED_IDS, fail_fast=True)]


class Strict(BaseModel):
    """A misspelt field is an error, not a silently different answer."""

    model_config = ConfigDict(extra="forbid")
