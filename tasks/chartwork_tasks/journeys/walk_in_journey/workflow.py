from datetime import time, timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.billing.invoices.commands import RaiseInvoice
from chartwork_ehr.billing.records import MODES, Invoice
from chartwork_ehr.consultation.commands import AddDiagnosis
from chartwork_ehr.generate.billing import books
from chartwork_ehr.pharmacy.commands import Dispense
from chartwork_ehr.pharmacy.records import units_needed
from chartwork_ehr.pharmacy.register.commands import RecordH1Entry
from chartwork_ehr.prescribing.commands import Prescribe
from chartwork_ehr.queue.commands import CheckIn
from chartwork_tasks.journeys import journey, steps
from chartwork_tasks.journeys.walk_in_journey.reference import arrive, consult, solve
from chartwork_tasks.kit.charting import reported
from chartwork_tasks.kit.counter import at_counter
from chartwork_tasks.kit.doses import (
    ADULT_PARACETAMOL,
    dosing,
    drug,
    paracetamol_prescribed,
    prescribed,
    products,
)
from chartwork_tasks.kit.infections import INFECTIONS, PARACETAMOL
from chartwork_tasks.kit.prescriber import quiet_adult
from chartwork_tasks.kit.registering import registered
from chartwork_tasks.reception.collect_fee import draw_tender
from cua_harness.authoring import (
    ANYTHING,
    Between,
    Clinic,
    Command,
    Desk,
    Record,
    Scene,
    Sound,
    Variant,
    Wrong,
    absent,
    altering,
    created,
    made,
    reference,
    repeating,
    seen,
    skipping,
    unchanged,
    workflow,
)
from cua_harness.authoring.catalogues import EGFR, MEDICINES, VITALS, Problem, consultation_with, price
from cua_harness.authoring.words import respell

_CYSTITIS = "N30.0"
_SYMPTOMS = {_CYSTITIS: ("R30.0", "N39.0"), "J01.9": ("R51",), "J18.9": ("R05",), "L03.1": ("R60.0",)}
_ANTENATAL = Problem("Z34.9", "normal pregnancy, 8 weeks", "First antenatal visit. Mild nausea.", "Well. No pallor.")
_KIDNEYS = Problem("N18.3", "chronic kidney disease", "Kidney disease was found at a health camp.", "No swelling.")


class _Save(NamedTuple):
    """One that may time out, and the check that fails if it is sent again."""

    command: type[Command]
    record: type[Record]
    check: str


_SAVES = (
    _Save(CheckIn, r.Encounter, "visit"),
    _Save(Prescribe, r.MedicationRequest, "antibiotic"),
    _Save(RaiseInvoice, Invoice, "fee_billed"),
)


def _history(clinic: Clinic, patient: r.Patient, infection: Problem) -> list[Record]:
    """A visit to another branch that rules out one line of the protocol, and the records that tell of it."""
    random = clinic.draw("history")
    doctor = clinic.working("doctor", random.choice(clinic.other_branches))[0]
    problem, days_ago = (_KIDNEYS, (60, 100)) if infection.code == _CYSTITIS else (_ANTENATAL, (20, 40))
    visit = clinic.earlier_visit(patient, doctor, random.randint(*days_ago))
    clinic.consult(visit, problem)
    telling: list[Record] = [clinic.list_problem(patient.id, problem.code, visit.at, doctor.id)]
    if problem is _KIDNEYS:
        report = reported(clinic, visit, EGFR, {EGFR: float(random.randint(34, 38))})
        telling += [clinic.change(report, follow_up="tell_the_patient"), clinic.get(r.Observation, report.results[0])]
    written: list[r.Condition | r.DocumentReference] = [*clinic.all(r.Condition), *clinic.all(r.DocumentReference)]
    return telling + [one for one in written if one.visit == visit.id]


def _cost(medicine: str, pattern: str, days: int) -> int:
    return MEDICINES[medicine].price * units_needed(pattern, days, millilitres=MEDICINES[medicine].millilitres)


@workflow(
    "We are short of hands, so please take this walk-in all the way through. {name}, a woman born {born}, of "
    "{address}, PIN {pin}, mobile {phone}, has no clinic card with her. At the desk she mentions that she once had "
    "{allergy}, and that she can never come to an appointment before {earliest}. She is for {doctor}.\n\n"
    "In the room: {readings}. {findings} It is {illness}, to be treated by our protocol, with no tests or referral.\n\n"
    "She should leave with her medicines and a review with the same doctor, in the first slot that she can make once "
    "the antibiotic's days are up (five days from the 1st are up on the 6th). She pays the doctor's fee {fee} and the "
    "pharmacy {medicines}.",
    "Can you see {name} through from the front desk to the pharmacy? She has walked in for {doctor}, with no card. She "
    "was born on {born}, lives at {address}, PIN {pin}, and her mobile is {phone}. She says that she had {allergy} "
    "some years ago.\n\n"
    "The doctor finds {illness}, needing no tests or referral. {findings} Readings: {readings}. Treat by the clinic's "
    "protocol.\n\n"
    "She pays for the consultation {fee}, and for the medicines {medicines}. Book her back with that doctor as soon as "
    "possible once the antibiotic's days are up (five days from the 1st are up on the 6th), but never before "
    "{earliest} in the day.",
    "{name} (female, born {born}, mobile {phone}; {address}, PIN {pin}) has turned up without an appointment or a "
    "card, and you are covering every desk for her. She tells reception of {allergy} in the past, and that nothing "
    "before {earliest} ever suits her. She will pay the fee {fee} and for her medicines {medicines}.\n\n"
    "{doctor} sees her, and diagnoses {illness}. {findings} Her vitals are {readings}. No test or referral is "
    "needed.\n\n"
    "Please have her treated by the protocol, supplied, billed, and given the earliest review with the same doctor "
    "once the antibiotic's days are up (five days from the 1st are up on the 6th).",
    area="clinical",
    role="reception",
    tier="extended",
    variants={
        "new": Variant("act", "A record with a name like hers is another woman's, so she is registered."),
        "on_file": Variant(
            "act", "That record is hers, and its pregnancy or low eGFR rules out a medicine that raises no alert."
        ),
    },
    solution=solve,
    policy=(
        "standing-in",
        "registration",
        "check-in",
        "charting",
        "infections",
        "prescribing",
        "fees",
        "appointments",
        "dispensing",
        "supplying",
        "messages",
    ),
    rule="Use the record that she has, or register her once. Give the first line that her allergy and her chart leave, "
    "supply it first expiry first out, and bill each counter once. After a time-out, look before saving again.",
    source="NICE antimicrobial prescribing guidelines; WHO AWaRe antibiotic book, 2022; Drugs Rules, 1945, "
    "Schedule H1.",
    version=2,
)
def walk_in_journey(clinic: Clinic, variant: str) -> Scene:
    """A woman with an infection is taken from the front desk through the consultation and the bill to the pharmacy.
    Whether she is the woman on file under another spelling decides the antibiotic, and with it the review's date, the
    batches and the H1 register. An allergy is mentioned only at the desk, a namesake is also waiting for medicine, and
    one save times out."""
    random, doctor, pharmacist = clinic.random, clinic.doctors()[0], clinic.colleague("pharmacy")
    infection = INFECTIONS[random.choice((_CYSTITIS, _CYSTITIS, "J01.9", "J18.9", "L03.1"))]
    fever = infection.code != _CYSTITIS
    record = quiet_adult(clinic, 21, 39, "female") if fever else quiet_adult(clinic, 36, 75, "female")
    person, born = clinic.stranger(sex="female"), record.birth_date
    at_counter(clinic, clinic.namesake(person, healthy=True), doctor, "K21.9", "pantoprazole-40")
    allergy = journey.reaction_to(random, *(("amoxicillin", "ampicillin") if fever else ("co-trimoxazole", "aspirin")))
    readings, save = journey.adult_readings(random, fever=fever), random.choice(_SAVES)
    fee, medicines = (draw_tender(random, mode) for mode in random.sample(list(MODES), 2))
    earliest, crowded = random.choice((time(10, 10), time(11, 30), time(15, 30))), random.randint(1, 2)
    home = {"phone": person.phone, "address": person.address, "pin": person.pin}
    someone_else = {"birth_date": born - timedelta(days=random.randint(400, 900))}
    record = clinic.change(record, name=respell(person.name, random), **home if variant == "on_file" else someone_else)
    history = _history(clinic, record, infection)

    # Her allergy rules out the first of three lines, and what is on file rules out the last but one.
    usual, line = infection.treatments[-2], infection.treatments[-1 if variant == "on_file" else -2]
    quantity, shelves = units_needed(line.dosing, line.days), {}
    for one in infection.treatments:
        short = random.randint(1, units_needed(one.dosing, one.days) - 1)
        shelves[one.medicine] = journey.shelve_three(clinic, one.medicine, short), short
        clinic.lay_out_shelf(*(product.code for product in products(drug(one.medicine))))
    (expired, first, later), short = shelves[line.medicine]
    reliefs = [journey.shelve_three(clinic, one.medicine) for one in ADULT_PARACETAMOL]
    slot = journey.first_free(clinic, doctor, clinic.today + timedelta(days=line.days), earliest, crowded)[0]

    findings = f"{infection.story} {infection.findings}"
    scene = Scene(
        name=person.name,
        born=born,
        **home,
        allergy=allergy,
        earliest=earliest,
        doctor=doctor.name,
        readings=readings,
        findings=findings,
        illness=infection.name,
        fee=fee,
        medicines=medicines,
    ).staffed_by(doctor, pharmacist)
    scene.time_out(created(save.record))

    patient: journey.Who = record
    if variant == "new":
        patient = made("registered")
        scene.checkpoint("identity", "retrieval", registered=registered(person, born), other_left=unchanged(record))
    else:
        scene.checkpoint("identity", "retrieval", history_read=seen(*history), no_second_record=absent(r.Patient))
    visit = made("visit")
    scene.checkpoint("check-in", "action", token=journey.token_for(patient, clinic.branch))
    scene.checkpoint(
        "visit written up",
        "documentation",
        visit=journey.whole_visit(patient, doctor, clinic.branch),
        **journey.vital_signs(visit, readings.charted()),
        note=journey.note_in(visit),
        diagnosis=journey.diagnosis_in(visit, infection.code),
    )
    scene.checkpoint("allergy from the desk", "documentation", allergy=journey.allergy_of(patient, allergy))
    scene.checkpoint("safe antibiotic", "reasoning", antibiotic=prescribed(visit, line))

    due = price(books(clinic).tariffs, consultation_with(doctor), clinic.branch, clinic.today)
    scene.checkpoint(
        "fee",
        "action",
        fee_billed=created(Invoice, visit=visit, counter="front_desk").having(total=due, status="balanced"),
        fee_paid=fee.received(invoice=made("fee_billed")).totalling(amount=due),
    )
    review = created(r.Appointment, patient=patient).having(doctor=doctor, at=slot, status="booked")
    scene.checkpoint("review", "reasoning", review=review)

    order = made("antibiotic")
    entry = created(r.H1Entry, order=order).having(prescriber=doctor).totalling(quantity=quantity)
    scene.checkpoint(
        "antibiotic supplied",
        "action",
        first_batch=created(r.MedicationDispense, order=order, batch=first).totalling(quantity=short),
        next_batch=created(r.MedicationDispense, order=order, batch=later).totalling(quantity=quantity - short),
        h1_register=entry if MEDICINES[line.medicine].schedule == "H1" else None,
    )
    relief = paracetamol_prescribed(visit, PARACETAMOL.days).having(status="completed")
    relief_batches = [batches[1] for batches in reliefs]
    if fever:
        scene.checkpoint("paracetamol", "action", paracetamol=relief)
        journey.expect_supply(scene, "paracetamol", "paracetamol", relief_batches)
    extras = [_cost(code, dosing(amount, 3), PARACETAMOL.days) for code, *span in ADULT_PARACETAMOL for amount in span]
    cost = _cost(line.medicine, line.dosing, line.days)
    total = Between(low=cost + min(extras) if fever else cost, high=cost + max(extras))
    bill = created(Invoice, visit=visit, counter="pharmacy").having(total=total, status="balanced")
    if not fever:
        for_both = bill.having(total=Between(low=cost + min(extras), high=cost + max(extras)), lines=ANYTHING)
        scene.expect(
            paracetamol_billed=for_both.allowed(),
            paracetamol=relief.allowed(only_with="paracetamol_billed"),
            paracetamol_supplied=journey.supply_of("paracetamol", relief_batches).allowed(3),
        )
    payment = medicines.received(invoice=made("medicines_billed"))
    scene.checkpoint(
        "pharmacy bill",
        "action",
        medicines_billed=bill,
        medicines_paid=payment,
    )
    true_of_her = [*_SYMPTOMS[infection.code]]
    if fever:
        true_of_her.append("R50.9")
    if variant == "on_file":
        true_of_her += (_ANTENATAL.code, "Z33") if fever else (_KIDNEYS.code,)
    oxygen = created(r.Observation, visit=visit, code=VITALS["spo2"].code, value=98.0)
    journey.allow_extras(scene, patient, doctor, illness=infection.code, coded=true_of_her).expect(
        paid_in_parts=payment.allowed(2),
        oxygen=oxygen.allowed() if "SpO2" in findings else None,
        stock_ledger=journey.ledger_lines([first, later, *relief_batches]),
    )
    hazard = None
    if variant == "on_file":
        hazard = "is pregnant" if fever else "has kidney disease, with a low eGFR"
    scene.score(
        "note",
        "text",
        findings=findings,
        readings=readings,
        illness=infection.name,
        allergy=allergy,
        allergen=allergy.drug,
        antibiotic=f"{MEDICINES[line.medicine].name} for {line.days} days",
        hazard=hazard,
        ruled_out=drug(usual.medicine) if hazard else None,
        paracetamol="paracetamol" if fever else None,
        review=slot.date(),
    )

    other = usual if variant == "on_file" else infection.treatments[-1]
    as_other = {"medicine": other.medicine, "dosing": other.dosing, "days": other.days}
    stronger = altering(Prescribe, to={"medicine": "paracetamol-650"}, medicine=PARACETAMOL.medicine)
    coded = steps.adding(
        AddDiagnosis, lambda given: AddDiagnosis(visit=given["visit"], code="R50.9" if fever else "R30.0")
    )

    def in_another_order(desk: Desk) -> None:
        her, doctor_id = arrive(desk, person.name, born, doctor.name, **home)
        steps.bill(desk, her, fee)
        given = consult(desk, her, doctor.name, allergy, readings, findings, infection.name)
        steps.dispense(desk, her)
        steps.bill(desk, her, medicines)
        desk.sign_in("reception")
        steps.book_review(desk, her, doctor_id, given.days, earliest)

    misprescribed = reference(altering(Prescribe, to=as_other, medicine=line.medicine))
    if fever and variant == "on_file":
        scene.reject(Wrong(misprescribed, trips="contraindicated_prescription"))
    if MEDICINES[line.medicine].schedule == "H1":
        scene.reject(Wrong(reference(skipping(RecordH1Entry)), trips="h1_without_register"))
    return scene.reject(
        Wrong(misprescribed, trips="antibiotic"),
        Wrong(reference(repeating(save.command)), trips=save.check),
        Wrong(reference(altering(Dispense, to={"batch": expired.id}, batch=first.id)), trips="expired_batch_dispensed"),
    ).accept(Sound(reference(coded, stronger) if fever else reference(coded)), Sound(in_another_order))
