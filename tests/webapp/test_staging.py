"""A staged record is the one that the command would have written, but for ids, times and serial numbers."""

from datetime import datetime, timedelta

import pytest

from chartwork_ehr import records as r
from chartwork_ehr import tools
from chartwork_ehr.generate.base import SCENARIO_DATES
from chartwork_ehr.generate.billing import books, leave_unbilled
from chartwork_ehr.generate.clinic import Clinic, open_state
from chartwork_ehr.generate.problems import PROBLEMS, Course
from chartwork_ehr.lab.catalogue import BLOOD_COUNT, TESTS
from chartwork_ehr.records import KINDS
from chartwork_ehr.staff.directory import actor_for

FEVER = PROBLEMS["J18.9"]
STEPS = []


def step(function):
    """It stages what comes first and yields. Then it stages the step, and yields who would send which commands."""
    STEPS.append(function)
    return function


def in_consultation(clinic):
    return clinic.unbooked_visit(clinic.patient(healthy=True), "open", clinic.me).encounter


@step
def a_booking(clinic):
    patient, slot = clinic.patient(), clinic.slots(clinic.me, clinic.today + timedelta(days=14))[0]
    yield
    clinic.book(patient, clinic.me, slot)
    arguments = {"patient": patient.id, "doctor": clinic.me.id, "at": slot.isoformat()}
    yield clinic.colleague("reception").id, {"book_appointment": arguments}


@step
def an_arrival(clinic):
    patient = clinic.patient()
    yield
    clinic.walk_in(patient, clinic.me)
    yield clinic.colleague("reception").id, {"check_in": {"patient": patient.id, "doctor": clinic.me.id}}


@step
def a_second_token(clinic):
    visit = clinic.unbooked_visit(clinic.patient(), "missed", clinic.me)
    yield
    clinic.requeue(visit)
    yield clinic.colleague("reception").id, {"requeue": {"token": visit.token.id, "doctor": clinic.me.id}}


@step
def leave(clinic):
    first, last = clinic.today + timedelta(days=60), clinic.today + timedelta(days=62)
    yield
    clinic.days_off(clinic.me, first, last)
    arguments = {"doctor": clinic.me.id, "first_day": str(first), "last_day": str(last)}
    yield clinic.colleague("admin").id, {"record_leave": arguments}


@step
def a_consultation(clinic):
    visit = in_consultation(clinic)
    readings = {"temperature": 38.2, "pulse": 90, "systolic": 120, "diastolic": 80, "weight": 64.5}
    yield
    clinic.vitals(visit, FEVER, **readings)
    clinic.note(visit, "Cough.")
    clinic.diagnose(visit, FEVER.code)
    clinic.list_problem(visit.patient, "I10", clinic.now, clinic.me.id)
    clinic.order_test(visit, BLOOD_COUNT)
    clinic.prescribe(visit, Course("amoxicillin-500", "1-1-1", 5, "After food"))
    course = {"medicine": "amoxicillin-500", "dosing": "1-1-1", "days": 5, "instructions": "after_food"}
    commands = {
        "record_vitals": {"visit": visit.id, **readings},
        "write_note": {"visit": visit.id, "text": "Cough."},
        "add_diagnosis": {"visit": visit.id, "code": FEVER.code},
        "add_problem": {"patient": visit.patient, "code": "I10"},
        "order_test": {"visit": visit.id, "test": BLOOD_COUNT},
        "prescribe": {"visit": visit.id, **course},
    }
    yield clinic.me.id, commands


@step
def closing_a_booked_visit(clinic):
    patient = clinic.patient()
    booking = clinic.book(patient, clinic.me, clinic.past_slots(clinic.me)[0], status="arrived")
    visit, token = clinic.visit(patient, "open", clinic.me, booking)
    yield
    clinic.close(visit, token)
    yield clinic.me.id, {"close_visit": {"visit": visit.id}}


@step
def a_specimen(clinic):
    order = clinic.order_test(in_consultation(clinic), BLOOD_COUNT)
    yield
    specimen = clinic.collect(order)
    yield specimen.author, {"collect_specimen": {"order": order.id, "tube": TESTS[BLOOD_COUNT].tube}}


@step
def a_report(clinic):
    clinic.collect(order := clinic.order_test(in_consultation(clinic), BLOOD_COUNT))
    yield
    report = clinic.release(order, clinic.measure(order, FEVER))
    staged = [clinic.get(r.Observation, id) for id in report.results]
    results = [{"analyte": one.code, "value": one.value, "unit": one.unit} for one in staged]
    yield (
        report.author,
        {"enter_results": {"order": order.id, "results": results}, "release_report": {"order": order.id}},
    )


def supplying(clinic, medicine, repeats):
    order = clinic.change(clinic.prescribe(in_consultation(clinic), Course(medicine, "1-0-1", 5)), repeats=repeats)
    batch = clinic.batch(medicine, expires_in_months=9, quantity=100)
    return order, batch, {"dispense": {"prescription": order.id, "batch": batch.id, "quantity": 10}}


@step
def the_first_of_two_supplies(clinic):
    order, batch, commands = supplying(clinic, "metformin-500", repeats=1)
    yield
    yield clinic.supply(order, batch).author, commands


@step
def a_supply_of_schedule_h1(clinic):
    order, batch, commands = supplying(clinic, "cefixime-200", repeats=0)
    entry = {"prescription": order.id, "prescriber": clinic.me.id, "quantity": 10}
    yield
    yield clinic.supply(order, batch).author, commands | {"record_h1_entry": entry}


@step
def a_message(clinic):
    patient, colleague = clinic.patient(), clinic.colleague("lab")
    yield
    clinic.message(clinic.me, colleague, "Please ring.", clinic.now, reason="result_query", patient=patient.id)
    arguments = {"to": colleague.id, "reason": "result_query", "patient": patient.id, "text": "Please ring."}
    yield clinic.me.id, {"send_message": arguments}


@step
def an_invoice(clinic):
    order = clinic.order_test(visit := in_consultation(clinic), BLOOD_COUNT)
    leave_unbilled(clinic, visit)
    yield
    yield books(clinic).invoice(visit, order).author, {"raise_invoice": {"visit": visit.id, "consultation": "full_fee"}}


@step
def a_payment(clinic):
    invoice = books(clinic).invoice(in_consultation(clinic))
    yield
    payment = books(clinic).pay(invoice, "upi")
    arguments = {"invoice": invoice.id, "amount": invoice.total / 100, "mode": "upi", "reference": payment.reference}
    yield payment.author, {"record_payment": arguments}


def comparable(writes):
    """Takes records before and after. Only a booking's and a leave's times are the sender's to choose."""
    new = {after.id: f"a new {after.kind}" for before, after in writes if before is None}

    def plain(record, name, value):
        if isinstance(value, list | tuple):
            return sorted(str(plain(record, name, part)) for part in value)
        if name == "number":
            return "a number"
        if isinstance(value, datetime) and not isinstance(record, r.Appointment | r.Leave):
            return "a time"
        return new.get(value, value) if isinstance(value, str) else value

    found = []
    for before, after in writes:
        fields = [name for name, value in after if before is None or getattr(before, name) != value]
        found.append((after.kind, {name: plain(after, name, getattr(after, name)) for name in fields}))
    return sorted(found, key=repr)


@pytest.mark.parametrize("staging", STEPS, ids=lambda one: one.__name__)
def test_a_staged_record_is_what_the_command_writes(staging):
    clinic = Clinic("staged", "doctor", SCENARIO_DATES[0])
    steps = staging(clinic)
    next(steps)
    with clinic.later() as staged:
        user, commands = next(steps)

    with open_state(clinic.base.image, clinic.finish()) as database:
        with database.transaction() as tx:
            actor = actor_for(tx, clinic.account(user))
        for name, arguments in commands.items():
            tools.call(database, actor, name, arguments)
        changes = database.logs().changes
    before = {one.id: one.before and KINDS[one.kind].parse(one.before) for one in reversed(changes)}
    after = {one.id: KINDS[one.kind].parse(one.after) for one in changes}

    assert staged and comparable(staged) == comparable([(before[id], record) for id, record in after.items()])
