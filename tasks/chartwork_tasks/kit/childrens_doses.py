"""The handbook's page on doses for children."""

from collections.abc import Container
from math import ceil
from typing import NamedTuple

from chartwork_tasks.kit.doses import Measure, dosing, measures
from cua_harness.authoring.catalogues import Course

ROUNDING = 0.04
"""A dose that was rounded to what can be measured may lie this far outside its range."""


class ByWeight(NamedTuple):
    ingredient: str
    low: float
    high: float
    """In mg/kg, for each dose."""
    times: int
    days: int

    def measures(self, weight: float, stocked: Container[str], slack: float = 0) -> list[Measure]:
        found = measures(self.ingredient, self.low * weight * (1 - slack), self.high * weight * (1 + slack))
        return [one for one in found if one.medicine in stocked]

    def courses(self, weight: float, stocked: Container[str]) -> list[Course]:
        """The least dose of each product that is a whole or half mL or tablet."""
        return [
            Course(one.medicine, dosing(amount, self.times), self.days)
            for one in self.measures(weight, stocked)
            if (amount := ceil(2 * one.least) / 2) <= one.most
        ]


PARACETAMOL = ByWeight("paracetamol", 10, 15, 4, 3)
LINES = {
    "H66.9": (ByWeight("amoxicillin", 40, 50, 2, 7), ByWeight("azithromycin", 10, 12, 1, 3)),
    "J18.9": (ByWeight("amoxicillin", 40, 50, 2, 5), ByWeight("azithromycin", 10, 12, 1, 5)),
    "J02.0": (ByWeight("amoxicillin", 20, 25, 2, 10), ByWeight("azithromycin", 10, 12, 1, 5)),
}
"""The first and second antibiotic, by diagnosis."""
