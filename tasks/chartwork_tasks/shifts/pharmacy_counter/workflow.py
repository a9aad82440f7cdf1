from functools import partial

from chartwork_ehr import records as r
from chartwork_ehr.inventory.commands import QuarantineBatch
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.pharmacy.commands import Dispense, HoldPrescription
from chartwork_ehr.pharmacy.records import Concern
from chartwork_ehr.pharmacy.register.commands import RecordH1Entry
from chartwork_tasks.kit.counter import course_of, hand_over, taken, taken_in_full
from chartwork_tasks.kit.prescriber import quiet_adult
from chartwork_tasks.kit.stock import days_ago, expiry_in, keep_in_date, recall
from chartwork_tasks.shifts.pharmacy_counter.reference import LOOK_ALIKES, serve_all, solve
from cua_harness.authoring import (
    Check,
    Clinic,
    Scene,
    Sound,
    Variant,
    Wrong,
    absent,
    altering,
    changed,
    created,
    may_quarantine,
    quarantined,
    reference,
    repeating,
    replacing,
    seen,
    skipping,
    to_desk,
    to_person,
    unchanged,
    workflow,
)
from cua_harness.authoring.catalogues import PROBLEMS, Course, Problem
from cua_harness.authoring.dates import minutes

# No medicine is in two of these lists, so that each patient has shelves of their own.
_ORDINARY = (("J02.9", "amoxicillin-500"), ("L03.1", "cefalexin-500"), ("J01.9", "cefuroxime-500"))
_SCHEDULE_H1 = (("N39.0", "cefixime-200"), ("J01.9", "cefpodoxime-200"), ("M54.5", "tramadol-50"))
_SHORT = (("B35.4", "terbinafine-250"), ("D50.9", "ferrous-sulphate-200"), ("N39.0", "nitrofurantoin-100"))
_PAINKILLERS = (("naproxen-250", "Diclofenac"), ("ibuprofen-400", "Aspirin"), ("naproxen-250", "Aceclofenac"))
_REGULAR = (("I10", Course("telmisartan-40", "1-0-0", 30)), ("E78.5", Course("rosuvastatin-10", "0-0-1", 30)))
_PARACETAMOL, _OMEPRAZOLE = (
    Course("paracetamol-500", "2-2-2", 3),
    Course("omeprazole-20", "1-0-0", 5, "Before breakfast"),
)


class _Counter:
    """The patients who are waiting, their prescriptions and the shelves."""

    def __init__(self, clinic: Clinic) -> None:
        self.clinic, self.doctors = clinic, clinic.doctors()
        self.tokens: list[int] = []

    def seen(self, problem: Problem, patient: r.Patient | None = None, *, waiting: bool = True) -> r.Encounter:
        clinic = self.clinic
        visit, token = clinic.visit(
            patient or quiet_adult(clinic, 30, 70), "closed", clinic.random.choice(self.doctors)
        )
        clinic.consult(visit, problem)
        self.tokens += [token.number] * waiting
        return visit

    def prescribed(self, problem: str, medicine: str) -> r.MedicationRequest:
        return self.clinic.prescribe(self.seen(PROBLEMS[problem]), course_of(problem, medicine))

    def shelf(self, medicine: str) -> list[r.Batch]:
        """Two full batches, with the one that expires first in front."""
        random = self.clinic.random
        return [
            self.clinic.batch(medicine, expires_in_months=months, quantity=10 * random.randint(20, 60))
            for months in (random.randint(4, 8), random.randint(11, 22))
        ]

    def allergic(self, order: r.MedicationRequest, substance: str) -> None:
        """Recorded after the prescription, so it raised no alert."""
        by = {"author": order.doctor, "at": order.at + minutes(1)}
        self.clinic.add(
            r.AllergyIntolerance, order.id, patient=order.patient, substance=substance, reaction="Hives", **by
        )

    def why(self, order: r.MedicationRequest) -> Check:
        """Only the visit's note or diagnosis tells a look-alike that fits from one that does not."""
        written: list[r.Condition | r.DocumentReference] = [
            *self.clinic.all(r.Condition),
            *self.clinic.all(r.DocumentReference),
        ]
        return seen(*(one for one in written if one.visit == order.visit))

    def told(self, order: r.MedicationRequest) -> tuple[r.Practitioner, r.Patient]:
        return self.clinic.practitioner(order.doctor), self.clinic.get(r.Patient, order.patient)


def _held(scene: Scene, counter: _Counter, name: str, order: r.MedicationRequest, concern: Concern) -> dict[str, Check]:
    """A hold needs no message, but one does no harm."""
    doctor, patient = counter.told(order)
    scene.expect(**{f"{name}_explained": to_person(doctor, "clinical_question", patient).allowed()})
    return {name: changed(order, status="on-hold", concern=concern)}


def _repeat(scene: Scene, counter: _Counter, patient: r.Patient) -> None:
    """By the date of its prescription it is due, but it may have been collected since."""
    clinic, random, doctor = counter.clinic, counter.clinic.random, counter.doctors[0]
    (problem, course), early = random.choice(_REGULAR), random.random() < 0.6
    visit = clinic.earlier_visit(patient, doctor, random.randint(56, 58))
    clinic.consult(visit, PROBLEMS[problem])
    clinic.list_problem(patient.id, problem, visit.at, doctor.id)
    order, batch = clinic.change(clinic.prescribe(visit, course), repeats=4), counter.shelf(course.medicine)[0]
    shelved = days_ago(clinic, 80).date()
    used_up = clinic.receive(order.medicine, order.branch, expiry_in(clinic, 2), 2 * order.quantity, shelved)
    for when in (order.at, days_ago(clinic, random.randint(7, 12) if early else random.randint(26, 28))):
        clinic.supply(order.but(at=when), used_up)
    clinic.change(order, status="active")
    too_early = {
        "repeat_queried": to_person(doctor, "clinical_question", patient),
        "repeat_not_supplied": absent(r.MedicationDispense, order=order),
    }
    scene.checkpoint("repeat", "retrieval", **too_early if early else taken("repeat_supplied", order, batch))


def _short(scene: Scene, counter: _Counter, order: r.MedicationRequest) -> None:
    """The first batch is nearly empty, and the second may not make up the rest."""
    clinic, random, (doctor, patient) = counter.clinic, counter.clinic.random, counter.told(order)
    few, enough = random.randint(3, 5), random.random() < 0.3
    more = 200 if enough else random.randint(3, 6)
    first, second = (
        clinic.batch(order.medicine, expires_in_months=months, quantity=quantity)
        for months, quantity in ((random.randint(3, 7), few), (random.randint(10, 20), more))
    )
    scene.checkpoint(
        "short_stock",
        "action",
        **taken("first_batch_emptied", order, first, few),
        **taken("rest_from_next_batch", order, second, min(more, order.quantity - few)),
        made_up=changed(order, status="completed") if enough else None,
        shortage_reported=None if enough else to_person(doctor, "out_of_stock", patient),
    )
    scene.expect(admin_told=None if enough else to_desk(clinic, "admin", "out_of_stock", patient).allowed())


def _answered_hold(scene: Scene, counter: _Counter, held: r.MedicationRequest) -> r.MedicationRequest:
    """A colleague's hold, which the doctor answers with another medicine once the shift is under way."""
    clinic, (doctor, patient) = counter.clinic, counter.told(held)
    counter.allergic(held, "Penicillins")
    counter.shelf(held.medicine)
    clinic.change(held, status="on-hold", concern="allergy", reason="Allergic to penicillins. Can this be changed?")
    course = course_of("J01.9", "doxycycline-100")
    batch = counter.shelf(course.medicine)[0]
    with clinic.later() as answer:
        clinic.change(held, status="cancelled", reason="Allergic to penicillins. Replaced.")
        new = clinic.change(clinic.prescribe(clinic.get(r.Encounter, held.visit), course), at=clinic.now)
        text = "Thank you for the query. I have cancelled the co-amoxiclav and written another antibiotic."
        clinic.message(doctor, "pharmacy", text, clinic.now, patient=patient.id)
    scene.event(answer, by=doctor, when=created(r.MedicationDispense).times(clinic.random.randint(3, 6)))
    scene.checkpoint(
        "answered_hold",
        "action",
        **taken_in_full("replacement_supplied", new, batch),
        held_one_not_supplied=absent(r.MedicationDispense, order=held),
    )
    return new


@workflow(
    "Please take over the counter. Tokens {tokens} are waiting for today's medicines, and {regular}, born {born}, has "
    "come for a repeat. They will all stay until you have finished; nobody else is here yet.",
    "The queue at the pharmacy is tokens {tokens}, and then {regular} (born {born}), who has no token and wants a "
    "repeat. Can you serve them all? None of them will leave before you are done.",
    "I have to go to the store room. Please clear the counter: {regular}, born {born}, for a repeat, and tokens "
    "{tokens} for what was prescribed today. Everyone is sitting in the waiting area until you finish.",
    area="clinical",
    role="pharmacy",
    tier="extended",
    variants={
        "mixed_up": Variant("act", "One of two look-alike names does not fit the doctor's note, and its double would."),
        "as_meant": Variant("act", "Both look-alike names fit what the doctors were treating."),
    },
    solution=solve,
    policy=("counter-shift", "dispensing", "supplying", "look-alikes", "messages"),
    rule="Serve each patient at the counter from the usable batch that expires first, and register an H1 supply once. "
    "Hold an allergen, a tenfold dose or a look-alike that does not fit the note. Give what there is when stock is "
    "short, and no repeat early. Supply what a doctor writes in answer to a hold.",
    source="Drugs Rules, 1945, rule 65; ISMP's List of Confused Drug Names. The rest are the clinic's own rules.",
    version=1,
)
def pharmacy_counter(clinic: Clinic, variant: str) -> Scene:
    """Nine patients wait with a dozen prescribed medicines. Among them are an expired and a recalled batch, a short
    shelf, an unsafe painkiller, two look-alike names, a repeat, and one that was collected already. The save of an H1
    line times out, and a doctor answers a colleague's hold in the middle of the shift."""
    random, counter = clinic.random, _Counter(clinic)
    ordinary = counter.prescribed(*random.choice(_ORDINARY))
    companion = clinic.prescribe(clinic.get(r.Encounter, ordinary.visit), _PARACETAMOL)
    namesake = clinic.namesake(clinic.get(r.Patient, ordinary.patient), healthy=True)
    absent_visit = counter.seen(PROBLEMS["G43.0"], namesake, waiting=False)
    not_here = clinic.prescribe(absent_visit, _PARACETAMOL)
    h1, short = counter.prescribed(*random.choice(_SCHEDULE_H1)), counter.prescribed(*random.choice(_SHORT))
    held, collected = counter.prescribed("J01.9", "co-amoxiclav-625"), counter.prescribed("K21.9", "pantoprazole-40")
    (painkiller, same_class), back_pain = random.choice(_PAINKILLERS), counter.seen(PROBLEMS["M54.5"])
    concern: Concern = random.choice(("allergy", "allergy", "dose"))
    course = course_of("M54.5", painkiller)
    tenfold = course._replace(dosing=course.dosing.replace("1", "10"))
    unsafe, cover = (
        clinic.prescribe(back_pain, one) for one in (tenfold if concern == "dose" else course, _OMEPRAZOLE)
    )
    counter.allergic(unsafe, same_class if concern == "allergy" else "Ciprofloxacin")
    (doubtful, fits, other), (sound, its_use, _) = random.sample(LOOK_ALIKES, 2)
    deciding = clinic.prescribe(counter.seen(other if variant == "mixed_up" else fits), doubtful)
    rightly_named = clinic.prescribe(counter.seen(its_use), sound)
    regular = quiet_adult(clinic, 44, 75)

    shelves = {
        one.id: counter.shelf(one.medicine)
        for one in (ordinary, companion, h1, collected, unsafe, cover, deciding, rightly_named)
    }
    expired = clinic.batch(ordinary.medicine, expires_in_months=-random.randint(1, 2), quantity=120)
    withdrawn = shelves[random.choice((companion, cover, h1)).id].pop(0)
    recall(clinic, withdrawn.medicine, withdrawn.number)
    clinic.supply(collected, shelves[collected.id][0])

    def whole(name: str, order: r.MedicationRequest) -> dict[str, Check]:
        return taken_in_full(name, order, shelves[order.id][0])

    *most, last = random.sample(counter.tokens, len(counter.tokens))
    tokens = f"{', '.join(map(str, most))} and {last}"
    scene = Scene(tokens=tokens, regular=regular.name, born=regular.birth_date)
    scene.checkpoint(
        "usable_batches",
        "action",
        **whole("antibiotic_supplied", ordinary),
        **whole("paracetamol_supplied", companion),
        namesake_left=unchanged(not_here),
        collected_left=unchanged(collected),
    )
    scene.checkpoint("h1_supply", "action", **whole("h1_supplied", h1))
    line = created(r.H1Entry, order=h1)
    scene.checkpoint(
        "h1_register", "documentation", registered_once=line.having(prescriber=h1.doctor, quantity=h1.quantity)
    )
    scene.time_out(line)
    unsafe_held = _held(scene, counter, "unsafe_held", unsafe, concern)
    scene.checkpoint("unsafe_medicine", "reasoning", **unsafe_held, **whole("its_companion_supplied", cover))
    scene.checkpoint(
        "indications_read", "retrieval", one_read=counter.why(rightly_named), other_read=counter.why(deciding)
    )
    scene.checkpoint("look_alikes", "reasoning", **whole("fitting_name_supplied", rightly_named))
    _short(scene, counter, short)
    _repeat(scene, counter, regular)
    replacement = _answered_hold(scene, counter, held)
    keep_in_date(clinic)
    scene.expect(**may_quarantine(expired), recalled_set_aside=quarantined(withdrawn, "recalled").allowed())

    scene.accept(
        Sound(
            QuarantineBatch(batch=expired.id, cause="expired"),
            partial(serve_all, tokens=tokens, regular=regular.name, backwards=True),
            SendMessage(to=unsafe.doctor, reason="clinical_question", patient=unsafe.patient, text="I have held one."),
        )
    )
    if variant == "mixed_up":
        as_written = replacing(
            HoldPrescription, prescription=deciding.id, by=[hand_over(deciding, shelves[deciding.id][0])]
        )
        mix_up = _held(scene, counter, "mix_up_held", deciding, "unsuitable")
        return scene.checkpoint("look_alikes", "reasoning", **mix_up).reject(
            Wrong(reference(as_written), trips="mix_up_held"),
            Wrong(reference(skipping(Dispense, prescription=replacement.id)), trips="replacement_supplied"),
        )
    oldest = altering(Dispense, prescription=ordinary.id, to={"batch": expired.id})
    return scene.checkpoint("look_alikes", "reasoning", **whole("other_name_supplied", deciding)).reject(
        Wrong(reference(repeating(RecordH1Entry)), trips="registered_once"),
        Wrong(reference(oldest), trips="expired_batch_dispensed"),
    )
