"""Request fields that name methods, criteria and times."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, Field

from palate import limits
from palate.web.fields import FewCriteria, Number, Strict, Text
from palate_criteria.serving.answers import NamedPreferences

# A `+` typed into a query arrives as a space.
Plus = BeforeValidator(lambda method: "pem+" if method == "pem " else method)
_YEARS = range(1970, 2200)


def _with_its_plus(given: Any) -> Any:
    return (
        re.sub(r"(:\d\d(\.\d+)?) (\d\d:?\d\d)$", r"\1+\3", given)
        if isinstance(given, str)
        else given
    )


def _plausible(moment: datetime) -> datetime:
    if moment.year not in _YEARS:
        raise ValueError(f"the year is not from {_YEARS[0]} to {_YEARS[-1]}")
    return moment


MealTime = Annotated[AwareDatetime, BeforeValidator(_with_its_plus), AfterValidator(_plausible)]
_Weight = Annotated[Number, Field(ge=0, le=limits.WEIGHT)]


class PreferenceFields(Strict):
    expectations: Annotated[dict[Text, Number], FewCriteria] | None = None
    weights: Annotated[dict[Text, _Weight], FewCriteria] | None = None

    @property
    def preferences(self) -> NamedPreferences:
        return NamedPreferences(self.expectations, self.weights)
