"""Request fields that name methods and criteria."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from palate import limits
from palate.web.fields import FewCriteria, Number, Strict, Text
from palate_criteria.serving.answers import NamedPreferences

# A `+` typed into a query arrives as a space.
Plus = BeforeValidator(lambda method: "pem+" if method == "pem " else method)
_Weight = Annotated[Number, Field(ge=0, le=limits.WEIGHT)]


class PreferenceFields(Strict):
    expectations: Annotated[dict[Text, Number], FewCriteria] | None = None
    weights: Annotated[dict[Text, _Weight], FewCriteria] | None = None

    @property
    def preferences(self) -> NamedPreferences:
        return NamedPreferences(self.expectations, self.weights)
