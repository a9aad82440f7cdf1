"""Doctors' credentials and panels, and records from other providers. Institutions and numbers are invented."""

from base64 import b64encode
from datetime import date, time, timedelta
from random import Random

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.consultation.codes import DIAGNOSES, ICD10
from chartwork_ehr.generate.clinic import Clinic, parts_of
from chartwork_ehr.generate.history import working_day
from chartwork_ehr.generate.staffing import BRANCHES, GENERAL
from chartwork_ehr.outside.records import PREFIX, OutsideRecord
from chartwork_ehr.providers.records import Credential, Document, PanelPlace
from chartwork_ehr.storage.records import dumps, make_id
from chartwork_ehr.storage.shapes import HL7, Json

HOSPITALS = (
    "Tamhini Medical Centre, Pune",
    "Palar Family Hospital, Vellore",
    "Manjira Clinic, Hyderabad",
    "Chaliyar Medical Centre, Kozhikode",
)
"""Other providers, from which outside records come."""
_PREFIXES: dict[Document, str] = {
    "specialist_qualification": "PG",
    "indemnity_insurance": "PI",
    "life_support_training": "BLS",
}


def credential_number(random: Random, document: Document) -> str:
    """Draws a number in the form that such a document has."""
    return f"{_PREFIXES[document]}-{random.randrange(10**5, 10**6)}"


def place_on_panel(clinic: Clinic, patient: str, doctor: r.Practitioner) -> PanelPlace:
    """Stages a patient, given by id, as on that doctor's panel since they were registered."""
    since = at(clinic.profile(patient).registered_on, time(12))
    return clinic.add(PanelPlace, patient, patient=patient, speciality=doctor.speciality, doctor=doctor.id, at=since)


def add_providers(clinic: Clinic) -> None:
    """Every doctor's credentials, and a third of the background's adults on their own branch's physicians' panels."""
    for branch in BRANCHES:
        admin = clinic.working("admin", branch)[0]
        for doctor in clinic.working("doctor", branch):
            random = clinic.draw("credentials", doctor.id)
            numbers = {document: credential_number(random, document) for document in _PREFIXES}
            for document, number in [("council_registration", doctor.registration), *numbers.items()]:
                last = clinic.today + timedelta(days=random.randint(40, 340))
                entered = at(working_day(last - timedelta(days=365)), time(15))
                what = {"category": document, "number": number, "author": admin.id, "at": entered}
                valid_until = None if document == "specialist_qualification" else last
                clinic.add(Credential, doctor.id, doctor=doctor.id, **what, valid_until=valid_until)
    for patient in parts_of(clinic).people.background_adults():
        random = clinic.draw("panel", patient)
        if random.random() < 1 / 3:
            physicians = clinic.working("doctor", clinic.profile(patient).branch, GENERAL)
            place_on_panel(clinic, patient, random.choice(physicians))


def _status(system: str, code: str) -> Json:
    return {"coding": [{"system": f"{HL7}/{system}", "code": code}]}


class Elsewhere:
    """Writes what another provider has sent about one patient, as an import would have left it."""

    def __init__(self, clinic: Clinic, patient: str, provider: str) -> None:
        self.clinic, self.patient, self.provider = clinic, patient, provider

    def _keep(self, type: str, name: str, days_ago: int, dated: str, **elements: object) -> OutsideRecord:
        id = PREFIX + make_id(parts_of(self.clinic).chronicle.salt, type, self.patient, name)
        when = at(self._on(days_ago), time(11))
        subject = "patient" if type == "AllergyIntolerance" else "subject"
        resource = {
            "resourceType": type,
            "id": id,
            "meta": {"versionId": "1", "lastUpdated": at(self.clinic.today, time(8)).isoformat()},
            subject: {"reference": f"Patient/{self.patient}"},
            dated: when.isoformat(),
        }
        body = dumps(resource | {key: value for key, value in elements.items() if value})
        row = OutsideRecord(id=id, resource_type=type, patient=self.patient, at=when.isoformat(), body=body)
        return parts_of(self.clinic).chronicle.keep(row)

    def _on(self, days_ago: int) -> date:
        return working_day(self.clinic.today - timedelta(days=days_ago))

    def diagnosis(self, code: str, days_ago: int, status: str = "active", note: str = "") -> OutsideRecord:
        """Stages a diagnosis by its ICD-10 code. Its `status` is active, resolved or refuted."""
        refuted = status == "refuted"
        return self._keep(
            "Condition",
            code,
            days_ago,
            "recordedDate",
            code={"coding": [{"system": ICD10, "code": code}], "text": f"{DIAGNOSES[code]} ({code})"},
            clinicalStatus=None if refuted else _status("condition-clinical", status),
            verificationStatus=_status("condition-ver-status", "refuted" if refuted else "confirmed"),
            note=note and [{"text": note}],
        )

    def allergy(self, substance: str, reaction: str, days_ago: int) -> OutsideRecord:
        """Stages an active allergy."""
        return self._keep(
            "AllergyIntolerance",
            substance,
            days_ago,
            "recordedDate",
            code={"text": substance},
            clinicalStatus=_status("allergyintolerance-clinical", "active"),
            reaction=[{"manifestation": [{"text": reaction}]}],
        )

    def medicine(self, name: str, dosage: str, given_for: str, days_ago: int, status: str = "active") -> OutsideRecord:
        """Stages a prescription, in the other provider's own words."""
        return self._keep(
            "MedicationRequest",
            name,
            days_ago,
            "authoredOn",
            status=status,
            intent="order",
            medicationCodeableConcept={"text": name},
            dosageInstruction=[{"text": dosage}],
            reasonCode=[{"text": given_for}],
        )

    def result(self, name: str, value: float, unit: str, days_ago: int) -> OutsideRecord:
        """Stages a final result, under the other provider's name for the test."""
        measured = {"code": {"text": name}, "valueQuantity": {"value": value, "unit": unit}}
        return self._keep("Observation", name, days_ago, "effectiveDateTime", status="final", **measured)

    def letter(self, title: str, text: str, days_ago: int) -> OutsideRecord:
        """Stages a letter in plain text."""
        return self._keep(
            "DocumentReference",
            title,
            days_ago,
            "date",
            status="current",
            description=title,
            custodian={"display": self.provider},
            content=[{"attachment": {"contentType": "text/plain", "data": b64encode(text.encode()).decode()}}],
        )


def add_outside_records(clinic: Clinic, *patients: str) -> None:
    """A short illness that was treated elsewhere, for those patients and a few of the background's."""
    random = clinic.draw("outside")
    for patient in [*patients, *random.sample(parts_of(clinic).people.background_adults(), 3)]:
        theirs, days_ago = Elsewhere(clinic, patient, random.choice(HOSPITALS)), random.randint(12, 40)
        code, illness = random.choice((("J06.9", "a cold"), ("A09.9", "gastroenteritis"), ("B34.9", "a viral fever")))
        theirs.diagnosis(code, days_ago, "resolved")
        theirs.medicine("Paracetamol 650 mg tablet", "1-1-1 for three days", "fever", days_ago, "completed")
        theirs.letter(
            "Outpatient summary", f"Seen with {illness} while travelling, and well within a week.", days_ago - 7
        )
