"""What generated patients come in with, and what their doctors do about it.

Model-written after common outpatient practice. No clinician has reviewed it, and it is not clinical advice.
"""

from typing import NamedTuple

from chartwork_ehr.lab.catalogue import BLOOD_COUNT, LIPIDS
from chartwork_ehr.pharmacy.formulary import MEDICINES
from chartwork_ehr.pharmacy.records import Frequency


class Course(NamedTuple):
    """One medicine as it is prescribed. `medicine` is a key of `MEDICINES`, and `dosing` is such as 1-0-1."""

    medicine: str
    dosing: str
    days: int
    instructions: str = "After food"
    frequency: Frequency = "daily"

    def suits(self, allergy: str | None) -> bool:
        """Whether it can be given to someone with that allergy, which is a key of `ALLERGIES` or None."""
        avoided = {allergy, "Cephalosporins"} if allergy == "Penicillins" else {allergy}
        return allergy is None or MEDICINES[self.medicine].family not in avoided


class Problem(NamedTuple):
    """An illness as the generator stages it: its ICD-10 code, the words of its note, its tests and its treatment."""

    code: str
    name: str
    """As a doctor would write it in a note."""
    story: str
    findings: str
    rival: str | None = None
    """The code of the other diagnosis that a doctor would weigh."""
    treatments: tuple[Course, ...] = ()
    """Alternatives, of which one is given."""
    relief: Course | None = None
    tests: tuple[str, ...] = ()
    results: dict[str, tuple[float, float]] = {}
    """The span of each result that the problem makes abnormal."""
    fever: bool = False
    ages: tuple[int, int] = (12, 120)


_PARACETAMOL = Course("paracetamol-500", "1-1-1", 3)
_CHILD_PARACETAMOL = Course("paracetamol-250", "1-1-1", 3)
_ORS = Course("ors-20.5", "1-0-1", 2, "Dissolve in 1 litre of clean water")
_CETIRIZINE = Course("cetirizine-10", "0-0-1", 10, "At bedtime")
_INFECTED = {"6690-2": (11.8, 15.6), "1988-5": (24.0, 68.0)}
_ADULT, _CHILD = (18, 120), (4, 11)

_ACUTE = (
    Problem(
        "J06.9",
        "acute upper respiratory infection",
        "Runny nose, sneezing and mild fever for three days.",
        "Nasal mucosa congested. Chest clear.",
        rival="J30.4",
        treatments=(_CETIRIZINE._replace(days=5),),
        relief=_PARACETAMOL,
        fever=True,
    ),
    Problem(
        "J02.9",
        "acute pharyngitis",
        "Sore throat and fever for two days, with pain on swallowing.",
        "Pharynx red. Tender neck nodes. Chest clear.",
        rival="J03.9",
        treatments=(Course("amoxicillin-500", "1-0-1", 10), Course("azithromycin-500", "1-0-0", 5)),
        relief=_PARACETAMOL,
        tests=(BLOOD_COUNT,),
        results=_INFECTED,
        fever=True,
    ),
    Problem(
        "J01.9",
        "acute sinusitis",
        "Blocked nose and facial pain for twelve days, worse on bending forward.",
        "Tender over both cheeks. Thick nasal discharge.",
        rival="J30.4",
        treatments=(
            Course("co-amoxiclav-625", "1-1-1", 7),
            Course("cefpodoxime-200", "1-0-1", 7),
            Course("cefuroxime-500", "1-0-1", 7),
            Course("doxycycline-100", "1-0-1", 7),
        ),
        relief=_PARACETAMOL,
        ages=_ADULT,
    ),
    Problem(
        "J18.9",
        "pneumonia",
        "Fever and cough with yellow sputum for five days.",
        "Crackles at the right base. Not breathless at rest.",
        rival="J20.9",
        treatments=(
            Course("co-amoxiclav-625", "1-1-1", 5),
            Course("levofloxacin-500", "1-0-0", 7),
            Course("azithromycin-500", "1-0-0", 5),
        ),
        relief=_PARACETAMOL,
        tests=(BLOOD_COUNT, "1988-5"),
        results=_INFECTED,
        fever=True,
        ages=_ADULT,
    ),
    Problem(
        "A09.9",
        "acute gastroenteritis, cause not established",
        "Loose stools five times a day since yesterday, with cramps.",
        "Abdomen soft. Tongue slightly dry.",
        rival="A06.0",
        treatments=(_ORS,),
        tests=("2823-3",),
        ages=(4, 120),
    ),
    Problem(
        "N39.0",
        "urinary tract infection",
        "Burning and frequent urination for three days.",
        "Mild tenderness above the pubis. No loin tenderness.",
        rival="N20.0",
        treatments=(
            Course("nitrofurantoin-100", "1-0-1", 7),
            Course("cefixime-200", "1-0-1", 7),
            Course("ciprofloxacin-500", "1-0-1", 7),
        ),
        tests=("2160-0",),
        ages=_ADULT,
    ),
    Problem(
        "A01.0",
        "typhoid fever",
        "Rising fever for eight days, with headache and poor appetite.",
        "Coated tongue. Mild abdominal tenderness. No rash.",
        rival="B54",
        treatments=(Course("cefixime-200", "2-0-2", 14), Course("azithromycin-500", "2-0-0", 7)),
        relief=_PARACETAMOL,
        tests=(BLOOD_COUNT, "1742-6"),
        results={"6690-2": (3.2, 3.8), "1742-6": (62, 95)},
        fever=True,
        ages=_ADULT,
    ),
    Problem(
        "K21.9",
        "gastro-oesophageal reflux without oesophagitis",
        "Burning behind the breastbone after meals for a month.",
        "Abdomen soft. No weight loss or trouble swallowing.",
        rival="K29.7",
        treatments=(Course("pantoprazole-40", "1-0-0", 14, "Before breakfast"),),
        ages=_ADULT,
    ),
    Problem(
        "M54.5",
        "mechanical low back pain",
        "Pain in the lower back for a week after lifting a gas cylinder.",
        "Paraspinal spasm. Power and reflexes normal.",
        rival="M54.3",
        treatments=(
            Course("ibuprofen-400", "1-1-1", 5),
            Course("naproxen-250", "1-0-1", 5),
            Course("tramadol-50", "1-0-1", 3),
        ),
        ages=(22, 64),
    ),
    Problem(
        "G43.0",
        "migraine without aura",
        "Headaches with nausea, twice a month, each lasting most of a day. No visual symptoms.",
        "Neurological examination normal.",
        rival="G44.2",
        treatments=(Course("naproxen-250", "1-0-1", 3), _PARACETAMOL),
        ages=(18, 55),
    ),
    Problem(
        "J30.4",
        "allergic rhinitis",
        "Morning sneezing and an itchy nose for two months.",
        "Pale, swollen turbinates.",
        rival="J32.9",
        treatments=(_CETIRIZINE,),
    ),
    Problem(
        "B35.4",
        "tinea corporis",
        "Itchy patches on the trunk, spreading for a month.",
        "Several scaly plaques on the abdomen and back.",
        rival="L40.0",
        treatments=(Course("terbinafine-250", "1-0-0", 14),),
        relief=_CETIRIZINE,
        ages=_ADULT,
    ),
    Problem(
        "D50.9",
        "iron deficiency anaemia",
        "Tired, and short of breath on stairs, for three months.",
        "Pale conjunctivae. No enlarged liver or spleen.",
        rival="D51.9",
        treatments=(Course("ferrous-sulphate-200", "1-0-0", 30),),
        tests=(BLOOD_COUNT,),
        results={"718-7": (9.1, 10.8), "787-2": (68, 76)},
        ages=_ADULT,
    ),
    Problem(
        "L03.1",
        "cellulitis of the leg",
        "Painful red swelling above the left ankle for two days.",
        "Warm, tender area about 6 cm across. No pus.",
        rival="M10.9",
        treatments=(Course("cefalexin-500", "1-1-1", 7), Course("doxycycline-100", "1-0-1", 7)),
        relief=_PARACETAMOL,
        tests=(BLOOD_COUNT,),
        results=_INFECTED,
        ages=_ADULT,
    ),
    Problem(
        "H66.9",
        "otitis media",
        "Right earache and fever since last night.",
        "Right eardrum red and bulging.",
        rival="H60.9",
        treatments=(Course("amoxicillin-250", "2-0-2", 5),),
        relief=_CHILD_PARACETAMOL,
        fever=True,
        ages=_CHILD,
    ),
    Problem(
        "J06.9",
        "acute upper respiratory infection",
        "Cold, cough and fever for two days. Eating and playing.",
        "Throat mildly red. Chest clear.",
        rival="J30.4",
        relief=_CHILD_PARACETAMOL,
        fever=True,
        ages=_CHILD,
    ),
)

_REVIEW = "Routine review. No new complaints."
CHRONIC = (
    Problem(
        "E11.9",
        "type 2 diabetes",
        _REVIEW,
        "Foot sensation and pulses normal.",
        treatments=(Course("metformin-500", "1-0-1", 90),),
        tests=("4548-4", "1558-6"),
        results={"4548-4": (6.7, 7.9), "1558-6": (112, 148)},
        ages=(36, 120),
    ),
    Problem(
        "I10",
        "essential hypertension",
        _REVIEW,
        "Heart sounds normal. No ankle swelling.",
        treatments=(Course("amlodipine-5", "1-0-0", 90),),
        tests=("2160-0",),
        ages=(38, 120),
    ),
    Problem(
        "E03.9",
        "hypothyroidism",
        _REVIEW,
        "No goitre.",
        treatments=(Course("levothyroxine-50", "1-0-0", 90, "Before breakfast"),),
        tests=("3016-3",),
        ages=(26, 120),
    ),
    Problem(
        "E78.5",
        "hyperlipidaemia",
        _REVIEW,
        "No muscle pain or tenderness.",
        treatments=(Course("atorvastatin-10", "0-0-1", 90, "At bedtime"),),
        tests=(LIPIDS,),
        results={"13457-7": (118, 156), "2571-8": (160, 240)},
        ages=(42, 120),
    ),
)
"""The long-term illnesses that generated patients have."""

PROBLEMS: dict[str, Problem] = {problem.code: problem for problem in reversed(_ACUTE + CHRONIC)}
"""The illnesses that the generator can stage, by ICD-10 code, in the form that adults have."""

ALLERGIES = {
    "Penicillins": "Hives",
    "NSAIDs": "Facial swelling",
    "Sulfonamide antibiotics": "Rash",
    "Quinolones": "Rash",
}
"""The allergies that generated patients have, each with its reaction."""


def problems_at(age: int, among: tuple[Problem, ...] = _ACUTE) -> list[Problem]:
    return [problem for problem in among if problem.ages[0] <= age <= problem.ages[1]]


EVERYDAY = sorted({course.medicine for one in PROBLEMS.values() for course in (*one.treatments, one.relief) if course})
"""The medicines that every branch stocks."""
