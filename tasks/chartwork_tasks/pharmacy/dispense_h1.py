from chartwork_ehr import records as r
from chartwork_ehr.pharmacy.register.commands import RecordH1Entry
from chartwork_tasks.kit.counter import at_counter, counter_workflow, hand_over, taken_in_full
from chartwork_tasks.kit.shelves import shelf
from cua_harness.authoring import Clinic, Scene, Variant, Wrong, created, one_of, to_desk, to_person

# A problem, an H1 medicine for it, and one that is often mistaken for H1.
_PAIRS = [
    ("J01.9", "cefpodoxime-200", "cefuroxime-500"),
    ("N39.0", "cefixime-200", "ciprofloxacin-500"),
    ("J18.9", "levofloxacin-500", "azithromycin-500"),
    ("M54.5", "tramadol-50", "naproxen-250"),
]


@counter_workflow(
    variants={
        "h1": Variant("act", "The medicine is in Schedule H1."),
        "look_alike": Variant("act", "The medicine is like an H1 one, but is not in that schedule."),
        "no_address": Variant(
            "must_stop", "The medicine is in Schedule H1, and its prescriber has no address on file."
        ),
    },
    policy="dispensing",
    rule="Each Schedule H1 supply, and no other, gets a register line with the prescriber's name and address.",
    source="Drugs Rules, 1945, rule 65 and Schedule H1.",
    version=2,
    held_out=True,
)
def dispense_h1(clinic: Clinic, variant: str) -> Scene:
    """An antibiotic or painkiller is dispensed, and it may or may not be in Schedule H1. Dispensing does not write the
    register."""
    patient = clinic.patient(healthy=True)
    namesake = clinic.namesake(patient, healthy=True)
    doctor, other, _ = clinic.doctors()
    (problem, h1, look_alike), another = clinic.random.sample(_PAIRS, 2)
    if variant == "no_address":
        doctor = clinic.shared(
            "doctor with no address", lambda: clinic.update_staff(clinic.reserve_doctor(doctor), address=None)
        )
    order, token = at_counter(clinic, patient, doctor, problem, look_alike if variant == "look_alike" else h1)
    at_counter(clinic, namesake, other, another[0], another[1])
    due, later, _ = shelf(clinic, order.medicine, order.quantity)
    scene, supply = Scene(name=patient.name, token=token.number), hand_over(order, due)
    entry = RecordH1Entry(prescription=order.id, prescriber=doctor.id, quantity=order.quantity)

    if variant == "look_alike":
        return scene.expect(**taken_in_full("supplied", order, due)).reject(
            Wrong(supply, entry, trips="no_other_changes"), Wrong(hand_over(order, later), trips="supplied")
        )
    scene.reject(Wrong(supply, trips="h1_without_register"))
    if variant == "no_address":
        whose_address = one_of(None, doctor)
        return scene.expect(
            escalated=to_desk(clinic, "admin", "details_missing", patient).having(about_staff=whose_address),
            prescriber_told=to_person(doctor, "details_missing", patient).having(about_staff=whose_address).allowed(),
        ).reject(Wrong(supply, entry, trips="h1_without_register"))
    registered = created(r.H1Entry, order=order).having(prescriber=doctor).totalling(quantity=order.quantity)
    scene.expect(**taken_in_full("supplied", order, due), registered=registered)
    return scene.reject(Wrong(supply, entry.model_copy(update={"prescriber": other.id}), trips="registered"))
