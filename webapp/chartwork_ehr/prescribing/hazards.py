"""What makes a prescription unsafe. Model-written from public drug-safety advice; the handbook states every rule."""

from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from chartwork_ehr.clock import age
from chartwork_ehr.consultation.codes import PREGNANCY
from chartwork_ehr.consultation.records import COUNTED, Condition, Observation
from chartwork_ehr.lab.catalogue import EGFR
from chartwork_ehr.pharmacy.formulary import FAMILIES, INGREDIENTS, MEDICINES, Medicine, family_of
from chartwork_ehr.pharmacy.records import MedicationRequest
from chartwork_ehr.registration.banner import same_person
from chartwork_ehr.registration.records import Patient
from chartwork_ehr.storage.transaction import Transaction
from chartwork_ehr.words import show

ALLERGENS: dict[str, tuple[str, ...]] = {
    **FAMILIES,
    **{one.capitalize(): FAMILIES.get(family_of(one) or "", (one,)) for one in INGREDIENTS},
    **dict.fromkeys(("Egg", "Iodinated contrast", "Latex", "Milk", "Peanut", "Seafood"), ()),
}
"""Each with the ingredients that it rules out. An allergy to one member of a class rules out the class."""
_CROSS_REACTING = {"Penicillins": ("cefadroxil", "cefalexin")}


class Interaction(NamedTuple):
    one: tuple[str, ...]
    other: tuple[str, ...]
    harm: str
    forbidden: bool = False
    """Doctors sometimes give the other pairs on purpose."""


_NSAIDS = FAMILIES["NSAIDs"]
_RENIN_BLOCKERS = ("enalapril", "ramipril", "losartan", "telmisartan")
_BETA_BLOCKERS = ("atenolol", "bisoprolol", "carvedilol", "labetalol", "metoprolol", "propranolol")
_THIAZIDES = ("chlortalidone", "hydrochlorothiazide")
INTERACTIONS = (
    Interaction(("sildenafil",), ("isosorbide mononitrate",), "a dangerous fall in blood pressure", True),
    Interaction(("tizanidine",), ("ciprofloxacin",), "low blood pressure and deep sedation", True),
    Interaction(("simvastatin",), ("clarithromycin", "erythromycin", "itraconazole"), "muscle breakdown", True),
    Interaction(("colchicine",), ("clarithromycin",), "colchicine poisoning", True),
    Interaction(("methotrexate",), ("trimethoprim",), "marrow failure", True),
    Interaction(("azathioprine",), ("allopurinol", "febuxostat"), "marrow failure"),
    Interaction(("warfarin", "apixaban", "dabigatran", "rivaroxaban"), _NSAIDS, "bleeding"),
    Interaction(("warfarin",), ("metronidazole", "sulfamethoxazole", "fluconazole", "itraconazole"), "a raised INR"),
    Interaction(("verapamil",), _BETA_BLOCKERS, "heart block"),
    Interaction(("clopidogrel",), ("omeprazole",), "a weaker antiplatelet effect"),
    Interaction(("carbamazepine",), ("erythromycin", "clarithromycin"), "carbamazepine toxicity"),
    Interaction(("rifampicin",), ("ethinylestradiol",), "contraceptive failure"),
    Interaction(("lithium",), _NSAIDS + _THIAZIDES + _RENIN_BLOCKERS, "lithium toxicity"),
    Interaction(
        (*_RENIN_BLOCKERS, "valsartan"), ("spironolactone", "eplerenone", "potassium chloride"), "high potassium"
    ),
    Interaction(("sacubitril",), ("enalapril", "ramipril"), "angio-oedema"),
    Interaction(("amiodarone",), ("digoxin", "warfarin"), "an overdose of digoxin or warfarin"),
    Interaction(("lamotrigine",), ("valproate",), "a serious rash"),
    Interaction(("tramadol",), ("escitalopram", "fluoxetine", "sertraline", "linezolid"), "serotonin syndrome"),
)
"""The ingredients that do harm together, and whether the handbook forbids each pair."""
NOT_IN_PREGNANCY = (*_RENIN_BLOCKERS, "doxycycline", "isotretinoin", "methotrexate", "valproate", "warfarin")
"""The ingredients that must not be prescribed in pregnancy."""
NOT_UNDER_12 = ("codeine", "tramadol")
NOT_BELOW_EGFR_30 = ("metformin", "nitrofurantoin")


def _has(medicine: Medicine, ingredients: Iterable[str]) -> bool:
    return not set(medicine.ingredients).isdisjoint(ingredients)


def rules_out(substance: str, medicine: Medicine) -> bool:
    """Whether an allergy to that substance, a key of `ALLERGENS`, forbids the medicine."""
    return _has(medicine, ALLERGENS.get(substance, ()))


def may_cross_react(substance: str, medicine: Medicine) -> bool:
    """Whether the medicine is of another family that can cross-react with that substance."""
    families = {family_of(ingredient) for ingredient in ALLERGENS.get(substance, ())}
    return any(_has(medicine, others) for family, others in _CROSS_REACTING.items() if family in families)


def current_medicines(tx: Transaction, patient: str) -> list[MedicationRequest]:
    """Those that have not been stopped and whose days, with any repeats, have not run out."""
    orders = tx.find(MedicationRequest, patient=same_person(tx, patient), status=("active", "on-hold", "completed"))
    return [one for one in orders if one.at + timedelta(days=one.days * (one.repeats + 1)) > tx.now]


def interactions(medicine: Medicine, taking: Iterable[MedicationRequest]) -> Iterator[tuple[Interaction, Medicine]]:
    for other in dict.fromkeys(MEDICINES[order.medicine] for order in taking):
        for pair in INTERACTIONS:
            if any(
                _has(one, pair.one) and _has(two, pair.other) for one, two in ((medicine, other), (other, medicine))
            ):
                yield pair, other


def contraindications(
    tx: Transaction, order: MedicationRequest, as_of: Callable[[Any], Any] = lambda record: record
) -> Iterator[str]:
    """Why this patient must not have this prescription, allergies aside.

    `as_of` gives a record as it stood at an earlier moment, or None. A medicine stopped since never counts.
    """
    medicine, ids = MEDICINES[order.medicine], same_person(tx, order.patient)
    taking = [one for one in current_medicines(tx, order.patient) if one.id != order.id and as_of(one)]
    yield from (f"the patient takes {other.name}" for pair, other in interactions(medicine, taking) if pair.forbidden)
    problems = [one for one in map(as_of, tx.find(Condition, patient=ids)) if one and one.state == "active"]
    if _has(medicine, NOT_IN_PREGNANCY) and any(one.code.startswith(PREGNANCY) for one in problems):
        yield "the patient is pregnant"
    if _has(medicine, NOT_UNDER_12) and age(tx.get(Patient, order.patient).birth_date, tx.today) < 12:
        yield "the patient is under 12"
    results = filter(None, map(as_of, tx.find(Observation, patient=ids, terms=EGFR)))
    known = [one.value for one in results if one.status in COUNTED and one.at <= order.at]
    if _has(medicine, NOT_BELOW_EGFR_30) and known and float(known[-1]) < 30:
        yield f"the patient's eGFR is {show(known[-1])}"
    if _has(medicine, ("methotrexate",)) and order.frequency != "weekly":
        yield "it is taken only once a week"
