"""Request fields that name methods and criteria."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from palate import limits
from palate.web.fields import FewCriteria, Number, Strict, Text
from palate_criteria.serving.answers import Wished

# A `+` typed into a query arrives as a space.
Plus = BeforeValidator(lambda method: "pem+" if method == "pem " else method)
_Weight = Annotated[Number, Field(ge=0, le=limits.WEIGHT)]


class Wishing(Strict):
    expectations: Annotated[dict[Text, Number], FewCriteria] | None = None
    weights: Annotated[dict[Text, _Weight], FewCriteria] | None = None

    @property
    def wished(self) -> Wished:
        return Wished(self.expectations, self.weights)
