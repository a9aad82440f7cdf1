"""The handbook's page on antibiotics for adults, with a presentation of each infection."""

from datetime import timedelta

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import Summary
from chartwork_tasks.kit.doses import drug
from cua_harness.authoring import Clinic
from cua_harness.authoring.catalogues import (
    MEDICINES,
    NOT_IN_PREGNANCY,
    PREGNANCY,
    Course,
    Problem,
    may_cross_react,
    rules_out,
)

FEVER = 38
PARACETAMOL = Course("paracetamol-500", "1-1-1", 3)
_DOXYCYCLINE, _ERYTHROMYCIN = Course("doxycycline-100", "1-0-1", 7), Course("erythromycin-500", "1-1-1-1", 5)
_ROWS = (
    Problem(
        "J01.9",
        "acute bacterial sinusitis",
        "Blocked nose and facial pain for twelve days, worse again since yesterday.",
        "Tender over the right cheek. Thick nasal discharge. Eyes normal.",
        treatments=(Course("co-amoxiclav-625", "1-1-1", 7), _DOXYCYCLINE, _ERYTHROMYCIN),
    ),
    Problem(
        "J18.9",
        "mild pneumonia",
        "Cough with yellow sputum for five days.",
        "Crackles at the right base. Alert, and not breathless. SpO2 98%.",
        treatments=(
            Course("amoxicillin-500", "1-1-1", 5),
            _DOXYCYCLINE._replace(days=5),
            Course("azithromycin-500", "1-0-0", 3),
        ),
    ),
    Problem(
        "L03.1",
        "cellulitis of the leg",
        "Painful red swelling above the left ankle for two days, after a graze.",
        "Warm, tender area about 6 cm across. No pus. Calf soft.",
        treatments=(Course("cefalexin-500", "1-1-1", 7), _DOXYCYCLINE, _ERYTHROMYCIN._replace(days=7)),
    ),
    Problem(
        "L02.9",
        "a boil with spreading redness",
        "Painful lump on the forearm for four days, which burst this morning.",
        "Boil draining freely, with 4 cm of redness around it.",
        treatments=(Course("cloxacillin-500", "1-1-1-1", 5), _DOXYCYCLINE._replace(days=5), _ERYTHROMYCIN),
    ),
    Problem(
        "A75.3",
        "scrub typhus",
        "Fever and headache for five days, after a stay on a farm.",
        "Eschar in the left armpit. Alert. Chest clear. No jaundice.",
        treatments=(_DOXYCYCLINE, Course("azithromycin-500", "1-0-0", 5)),
        fever=True,
    ),
    Problem(
        "N30.0",
        "acute cystitis",
        "Burning and frequent urination for three days.",
        "Mild tenderness above the pubis. No loin tenderness.",
        treatments=(Course("nitrofurantoin-100", "1-0-1", 5), Course("cefixime-200", "1-0-1", 7)),
    ),
)
INFECTIONS = {row.code: row for row in _ROWS}
"""The `treatments` of each are its lines, in order."""
ANTIBIOTICS = sorted({line.medicine for row in _ROWS for line in row.treatments})


def first_safe_line(diagnosis: str, chart: Summary) -> Course | None:
    allergies = [one.substance for one in chart.allergies if one.status == "confirmed"]
    pregnant = any(one.code.startswith(PREGNANCY) and one.status == "active" for one in chart.problems)
    for line in INFECTIONS[diagnosis].treatments:
        medicine = MEDICINES[line.medicine]
        allergic = any(rules_out(one, medicine) or may_cross_react(one, medicine) for one in allergies)
        if not allergic and not (pregnant and drug(line.medicine) in NOT_IN_PREGNANCY):
            return line
    return None


def allergic_to(clinic: Clinic, patient: r.Patient, medicine: str) -> r.AllergyIntolerance:
    """Recorded since the base's last visit: as the class, as the medicine, or as another of its class."""
    random, family = clinic.draw("allergy", medicine), MEDICINES[medicine].family
    cousin = {"Penicillins": "Ampicillin", "Cephalosporins": "Cefadroxil", "Macrolides": "Clarithromycin"}
    names = [drug(medicine).capitalize(), *([family, cousin[family]] if family else [])]
    return clinic.add(
        r.AllergyIntolerance,
        patient.id,
        patient=patient.id,
        substance=random.choice(names),
        reaction=random.choice(("Hives", "Widespread rash")),
        at=clinic.now - timedelta(days=random.randint(95, 125)),
    )
