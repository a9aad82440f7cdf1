"""The reports that wait in a doctor's inbox."""

from random import Random
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_tasks.kit.bench import Span
from chartwork_tasks.kit.charting import reported
from chartwork_tasks.kit.loinc import ALT, B12, CALCIUM, HBA1C, POTASSIUM, SODIUM, TSH
from cua_harness.authoring import Clinic
from cua_harness.authoring.catalogues import ANALYTES, Problem


class BloodTest(NamedTuple):
    code: str
    normal: Span
    flagged: Span
    critical: Span = (0, 0)
    fault: str = ""
    """Why the lab might call its result unreliable."""

    def draw(self, random: Random, span: Span) -> float:
        return float(round(random.uniform(*span), ANALYTES[self.code].decimals))

    def report(self, clinic: Clinic, visit: r.Encounter, span: Span) -> r.DiagnosticReport:
        return reported(clinic, visit, self.code, {self.code: self.draw(clinic.random, span)})


ELECTROLYTES = (
    BloodTest(POTASSIUM, (3.9, 4.6), (5.4, 5.8), (6.6, 6.9), "The fist was clenched throughout a difficult draw"),
    BloodTest(SODIUM, (138, 143), (128, 132), (114, 117), "The serum was very lipaemic"),
    BloodTest(CALCIUM, (9.0, 9.8), (7.5, 8.1), (5.7, 6.1), "The tube may have been contaminated with EDTA"),
)
OTHER_TESTS = (
    BloodTest(TSH, (1.2, 3.2), (6.5, 9.5)),
    BloodTest(HBA1C, (4.8, 5.3), (6.0, 6.3)),
    BloodTest(B12, (320, 640), (120, 170)),
    BloodTest(ALT, (16, 38), (72, 110)),
)
ITCH = Problem("B35.3", "tinea pedis", "Itching between the toes for a week.", "Scaling in the toe webs.")
"""What a patient may have come about since the tests."""
