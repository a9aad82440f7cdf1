"""The diagnoses, tests and referrals that a careful doctor might add to one visit, going by what the patient has."""

from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_tasks.kit.diagnoses import ALLERGY, SIDE_EFFECT, Diagnoses, borne_out
from chartwork_tasks.kit.findings import Findings
from cua_harness.authoring import Clinic
from cua_harness.authoring.catalogues import TESTS
from cua_harness.authoring.dates import age

TESTS_BY_NAME = {test.name: code for code, test in TESTS.items()}
_SUGAR = "HbA1c; Fasting glucose; Glucose, 2 hours after food"
HEPATITIS = "Hepatitis B surface antigen; Hepatitis C antibody"


class _Row(NamedTuple):
    codes: str = ""
    """Its other names, its symptoms and its usual companions, where the record bears them out."""
    tests: str = ""
    specialities: str = ""


ANYONE = _Row(
    f"{ALLERGY} Z00.0 Z09.9 Z71.3 Z76.0",
    "Complete blood count; Haemoglobin; Platelets; Kidney function; Creatinine; eGFR; Urea nitrogen (BUN); Sodium; "
    "Potassium; Liver function; ALT (SGPT); AST (SGOT); Total bilirubin; Alkaline phosphatase; Albumin; Random glucose",
    "General medicine",
)
_CHILD, _MAY_CONCEIVE = _Row(specialities="Paediatrics"), _Row(tests="Urine pregnancy test")
_ROWS = {
    "A75.3 H66.9 J01.9 J02.0 J18.9 L02.9 L03.1 N30.0": _Row("R50.9", f"CRP; ESR; {_SUGAR}"),
    "A75.3": _Row("R51", "Malaria antigen; Dengue NS1 antigen"),
    "H66.9": _Row("H66.0", specialities="ENT"),
    "J01.9": _Row("R51", specialities="ENT"),
    "J02.0": _Row("J03.0", specialities="ENT"),
    "J18.9": _Row("R05", "Tuberculosis DNA, sputum", "Pulmonology"),
    "L02.9 L03.1": _Row("L02.9 L03.1", specialities="Dermatology; General surgery"),
    "N30.0": _Row("N39.0 R30.0"),
    "Z34.9": _Row("Z33", f"TSH; {HEPATITIS}", "Gynaecology"),
    "E03.9": _Row("", "TSH; Free T4; Thyroid peroxidase antibody; Lipid profile", "Endocrinology"),
    "E11.9": _Row(
        "",
        f"{_SUGAR}; Lipid profile; Vitamin B12; Urine albumin ratio (ACR); Calcium",
        "Endocrinology; Nephrology; Ophthalmology",
    ),
    "E78.5": _Row("", "Lipid profile", "Cardiology"),
    "F31.9": _Row("", "Lithium; TSH; Free T4; Calcium", "Psychiatry; Nephrology"),
    "G62.9": _Row("E11.4", "Vitamin B12", "Neurology"),
    "I10": _Row("", f"{_SUGAR}; Lipid profile; Urine albumin ratio (ACR)", "Cardiology; Nephrology"),
    "M06.9": _Row(
        "",
        f"CRP; ESR; Vitamin B12; Folate; Reticulocytes; INR; {HEPATITIS}; Hepatitis A IgM; Hepatitis E IgM",
        "Orthopaedics; Gastroenterology",
    ),
    "M10.9": _Row("", "Uric acid", "Orthopaedics"),
    "M47.8": _Row(specialities="Orthopaedics"),
    "N18.3": _Row("E11.2", "Uric acid; Ferritin; Transferrin saturation", "Nephrology"),
}
"""By the codes that a row is for."""


class Extras(NamedTuple):
    diagnoses: Diagnoses
    tests: list[str]
    specialities: list[str]


def _rows_for(charted: set[str]) -> list[_Row]:
    return [row for codes, row in _ROWS.items() if not charted.isdisjoint(codes.split())]


def extras(clinic: Clinic, visit: r.Encounter, *findings: str) -> Extras:
    """From the patient's record, which must be staged by now, and the codes that this variant's results bear out."""
    patient, chart = clinic.get(r.Patient, visit.patient), Findings(clinic, visit)
    charted = chart.listed | {one.code for one in chart.conditions if one.visit == visit.id}
    years = age(patient.birth_date, clinic.today)
    rows = [ANYONE, *_rows_for(charted)]
    if years < 18:
        rows.append(_CHILD)
    if patient.sex == "female" and 12 <= years <= 55:
        rows.append(_MAY_CONCEIVE)
    likely = [code for row in rows for code in row.codes.split()]
    if chart.has_allergy or findings:
        likely.append(SIDE_EFFECT)
    tests = {name for row in rows for name in row.tests.split("; ") if name}
    if years < 18 and "E11.9" not in charted:
        tests -= set(_SUGAR.split("; "))
    return Extras(
        borne_out(chart, likely, known=findings),
        sorted(TESTS_BY_NAME[name] for name in tests),
        sorted({name for row in rows for name in row.specialities.split("; ") if name}),
    )
