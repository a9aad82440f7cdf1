"""Wards and their patients. The notes are model-written, and no clinician has reviewed them."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.generate.chronicle import minutes
from chartwork_ehr.generate.clinic import Clinic
from chartwork_ehr.generate.staffing import GENERAL
from chartwork_ehr.wards.records import Admission, Bed, Ward, WardKind, WardNote

WARD_FOR: dict[str, WardKind] = {"female": "women", "male": "men"}
"""The kind of ward that takes an adult of each sex."""
_NAMES: dict[WardKind, str] = {
    "women": "Cauvery ward",
    "men": "Krishna ward",
    "children": "Netravati ward",
    "single_rooms": "Sharavathi wing",
}
# Why they came in, the first note, and this morning's.
_ORDINARY = (
    (
        "Cellulitis of the leg",
        "Spreading redness of the right shin despite three days of tablets. Edge marked. Intravenous antibiotic begun.",
        "Redness has drawn back from the mark. One more day of injections, then probably home tomorrow.",
    ),
    (
        "Acute pancreatitis, mild",
        "Upper abdominal pain going through to the back, with a raised lipase. Fluids and pain relief.",
        "Less pain, and taking sips. Soft diet today. Home in two days if that is tolerated.",
    ),
    (
        "Acute cholecystitis",
        "Pain under the right ribs with fever. The scan shows stones and a thick wall. Fluids and antibiotics.",
        "Still a little tender. The surgeon will call tomorrow. Not for home before then.",
    ),
)


def add_ward(clinic: Clinic, takes: WardKind, oxygen: Sequence[bool]) -> list[Bed]:
    """Stages a ward, with a ready bed for each value of `oxygen`, in that order. Their numbers are shuffled."""
    ward = clinic.add(Ward, takes, branch=clinic.branch, name=_NAMES[takes], takes=takes)
    numbers = clinic.draw("beds", takes).sample(range(1, len(oxygen) + 1), len(oxygen))
    return [
        clinic.add(Bed, ward.id, branch=clinic.branch, ward=ward.id, name=f"{ward.name[0]}{number}", oxygen=piped)
        for number, piped in zip(numbers, oxygen, strict=True)
    ]


def request_bed(
    clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, reason: str, when: datetime, **values: object
) -> Admission:
    """Stages a doctor's request to admit a patient at this branch. `values` sets other fields of the `Admission`."""
    who = {"patient": patient.id, "doctor": doctor.id, "branch": clinic.branch}
    return clinic.add(Admission, patient.id, **who, reason=reason, at=when, **values)


def ward_note(clinic: Clinic, stay: Admission, text: str, days_ago: int, hour: int, by: str | None = None) -> WardNote:
    """Stages a note on a stay, within the first half of that hour.

    It is by the patient's own doctor, unless another's id is given.
    """
    minute = clinic.draw("ward note", stay.id, days_ago, hour).randint(0, 29)
    when = at(clinic.today - timedelta(days=days_ago), time(hour, minute))
    return clinic.add(
        WardNote, stay.id, admission=stay.id, patient=stay.patient, text=text, author=by or stay.doctor, at=when
    )


def admit(
    clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, bed: Bed, reason: str, days_ago: int, **needs: object
) -> Admission:
    """Stages a patient as in that bed since an earlier day, between 13:00 and 15:00. `needs` sets other fields."""
    asked = at(clinic.today - timedelta(days=days_ago), time(13)) + minutes(clinic.draw("in", bed.id).randint(0, 90))
    stay = request_bed(clinic, patient, doctor, reason, asked, **needs)
    return clinic.change(stay, status="admitted", bed=bed.id, admitted_at=asked + minutes(20))


def ordinary_stay(clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, bed: Bed) -> Admission:
    """Someone who is in the right bed, and stays in it today."""
    reason, first, latest = clinic.draw("stay", bed.id).choice(_ORDINARY)
    stay = admit(clinic, patient, doctor, bed, reason, 2)
    ward_note(clinic, stay, first, 2, 15)
    ward_note(clinic, stay, latest, 0, 8)
    return stay


def fill_wards(clinic: Clinic) -> None:
    """Wards at this branch with a few patients in them, and one who is waiting."""
    doctors = clinic.working("doctor", clinic.branch, GENERAL)
    add_ward(clinic, "single_rooms", [True, False])
    for sex, takes in WARD_FOR.items():
        beds = add_ward(clinic, takes, [True, False, False, True, False])
        for bed, doctor in zip(beds[:2], doctors, strict=False):
            ordinary_stay(clinic, clinic.patient(sex=sex), doctor, bed)
        clinic.change(beds[2], state="to_clean")
    request_bed(clinic, clinic.patient(), doctors[0], _ORDINARY[0][0], clinic.now - minutes(25))
