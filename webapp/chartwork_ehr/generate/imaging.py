"""Radiology reports. The wording is model-written, and not reviewed by a clinician."""

from datetime import time, timedelta
from typing import Any, Literal

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.generate.chronicle import minutes
from chartwork_ehr.generate.clinic import Clinic, parts_of
from chartwork_ehr.generate.history import working_day
from chartwork_ehr.generate.staffing import GENERAL
from chartwork_ehr.radiology.records import ImagingReport

Hand = Literal["right", "left"]
"""A side of the body."""
ReportFields = dict[str, Any]
"""The fields of a report that say what was seen."""
OTHER: dict[Hand, Hand] = {"right": "left", "left": "right"}
"""The opposite of each side."""
_THYROID_FEATURES = {
    3: "solid and isoechoic, wider than tall, with a smooth margin and no echogenic foci",
    4: "solid and hypoechoic, wider than tall, with a smooth margin and no echogenic foci",
    5: "solid and hypoechoic, wider than tall, with a smooth margin and punctate echogenic foci",
}
CLEAR_CHEST: ReportFields = {
    "exam": "chest_radiograph",
    "indication": "Cough.",
    "findings": "The lungs are clear. The heart is of normal size. Both costophrenic angles are sharp.",
    "conclusion": "Normal study",
}
"""The wording of a normal chest radiograph."""


def lung_nodule(clinic: Clinic, patient: r.Patient, side: Hand, size: int, indication: str) -> ReportFields:
    """The wording of a study that shows a nodule in a lung.

    `size` is the mean of its two axes. Every study of one patient has the same lobe and the same granuloma.
    """
    random = clinic.draw("lungs", patient.id)
    lobe, granuloma = random.choice(("upper", "lower")), random.choice((3, 5, 6, 9))
    lungs = [
        f"A solid nodule with a smooth margin in the {side} {lobe} lobe measures {size + 1} x {size - 1} mm.",
        f"A densely calcified granuloma of {granuloma} mm lies in the {OTHER[side]} upper lobe.",
    ]
    findings = (
        f"Lungs: {' '.join(random.sample(lungs, 2))} No consolidation. The airways are open.\n"
        "Pleura: No effusion or thickening.\n"
        "Mediastinum: No enlarged nodes. The heart is of normal size.\n"
        "Bones: Mild degenerative change in the thoracic spine."
    )
    what = {"exam": "chest_ct", "conclusion": "Solid lung nodule", "side": side, "size": size}
    return what | {"indication": indication, "findings": findings}


def thyroid_nodule(
    clinic: Clinic, patient: r.Patient, side: Hand, size: int, level: int, indication: str
) -> ReportFields:
    """The wording of a study that shows a nodule in the thyroid.

    `size` is the largest of its three dimensions, and `level` its TI-RADS level.
    """
    random = clinic.draw("thyroid", patient.id)
    dimensions = " x ".join(f"{round(size * share) / 10:.1f}" for share in (0.63, 0.5, 1))
    lobes = {
        side: f"A nodule measures {dimensions} cm. It is {_THYROID_FEATURES[level]}: TI-RADS {level}.",
        OTHER[side]: f"A colloid cyst of {random.choice((0.6, 1.6, 2.2))} cm: TI-RADS 1.",
    }
    findings = (
        f"Right lobe: {lobes['right']}\nLeft lobe: {lobes['left']}\n"
        "Isthmus: Normal.\nNeck: No enlarged or abnormal nodes."
    )
    what = {"exam": "thyroid_ultrasound", "conclusion": f"Thyroid nodule, TI-RADS {level}", "side": side, "size": size}
    return what | {"indication": indication, "findings": findings}


def normal_abdomen(sex: str) -> ReportFields:
    """The wording of a normal abdominal ultrasound for a patient of that sex."""
    pelvis = "The prostate is of normal size." if sex == "male" else "The uterus and both ovaries are normal for age."
    findings = (
        "Liver: Normal in size and texture. No focal lesion.\nGallbladder: No stones. The ducts are not dilated.\n"
        "Spleen: Normal.\nKidneys: Both are normal, with no stone or dilatation.\n"
        f"Pelvis: The bladder is normal. {pelvis}"
    )
    what = {"exam": "abdominal_ultrasound", "conclusion": "Normal study"}
    return what | {"indication": "Bloating after meals.", "findings": findings}


def file_report(
    clinic: Clinic, patient: r.Patient, doctor: r.Practitioner, days_ago: int, wording: ReportFields, *, signed: bool
) -> ImagingReport:
    """Stages the report of a study that the doctor asked for so many days ago, either signed or still to be signed."""
    random = clinic.draw("study", patient.id, days_ago)
    done = at(working_day(clinic.today - timedelta(days=days_ago)), time(9)) + minutes(random.randint(0, 240))
    if not (known := [one.radiologist for one in clinic.all(ImagingReport)]):
        name = parts_of(clinic).people.names.name(clinic.draw("radiologist"), "female")
        known = [f"Dr {name}, Cauvery Imaging Centre"]
    values = {"patient": patient.id, "doctor": doctor.id, "at": done, "radiologist": known[0]}
    signature = {"status": "signed", "signed_by": doctor.id, "signed_at": done + timedelta(hours=5)} if signed else {}
    branch = clinic.account(doctor.id).branch
    return clinic.add(ImagingReport, patient.id, **values | signature | wording, branch=branch)


def add_radiology(clinic: Clinic, drafts: int = 2) -> None:
    """A few normal studies of background patients at this branch, of which so many are still to be signed."""
    random, doctors = clinic.draw("radiology"), clinic.working("doctor", clinic.branch, GENERAL)
    for n, id in enumerate(random.sample(parts_of(clinic).people.background_adults(), 5 + drafts)):
        patient = clinic.get(r.Patient, id)
        wording = random.choice((CLEAR_CHEST, normal_abdomen(patient.sex)))
        days_ago = random.randint(1, 3) if n < drafts else random.randint(5, 35)
        file_report(clinic, patient, random.choice(doctors), days_ago, wording, signed=n >= drafts)
