"""The clinic's ICD-10 (WHO) diagnosis codes, and its vital signs. The selection and the names are model-written."""

import csv
from importlib.resources import files
from typing import NamedTuple

ICD10 = "http://hl7.org/fhir/sid/icd-10"
LOINC = "http://loinc.org"

_ROWS = csv.DictReader((files(__package__) / "diagnoses.csv").read_text(encoding="utf-8").splitlines())
DIAGNOSES = {row["code"]: row["name"] for row in _ROWS}
"""The name of each diagnosis that the EHR knows, by its ICD-10 code."""
PREGNANCY = ("O", "Z33", "Z34")
"""How the codes begin that mean a pregnancy."""


class Vital(NamedTuple):
    code: str
    name: str
    unit: str


VITALS = {
    "temperature": Vital("8310-5", "Temperature", "Cel"),
    "pulse": Vital("8867-4", "Pulse", "/min"),
    "systolic": Vital("8480-6", "Systolic BP", "mm[Hg]"),
    "diastolic": Vital("8462-4", "Diastolic BP", "mm[Hg]"),
    "spo2": Vital("59408-5", "SpO2", "%"),
    "breathing": Vital("9279-1", "Respiratory rate", "/min"),
    "height": Vital("8302-2", "Height", "cm"),
    "weight": Vital("29463-7", "Weight", "kg"),
}
"""The vital signs by name, each with its LOINC code and unit."""
