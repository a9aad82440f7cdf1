"""The lab's and the pharmacy's checks leave nothing harmful free, and require no supply that is unsafe."""

from datetime import UTC, datetime

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.inventory.commands import CountBatch, QuarantineBatch, RemoveStock
from chartwork_ehr.inventory.tracing.commands import LogPatientContact
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.pharmacy.formulary import MEDICINES
from chartwork_ehr.prescribing.dose_limits import excesses
from chartwork_ehr.prescribing.hazards import Facts, contraindications
from chartwork_tasks.kit import shelves
from chartwork_tasks.kit.counter import course_of
from chartwork_tasks.pharmacy import dispense, dispense_h1, query_prescription, repeat_supply
from chartwork_tasks.shifts.pharmacy_counter.reference import LOOK_ALIKES
from cua_harness.agents import scripted
from cua_harness.authoring import Sound, altering, reference
from support.common import finish, solve


def _find(api, kind, **equal):
    with api.episode.database.transaction() as tx:
        return tx.find(kind, **equal)


def _new_batch(api):
    return next(one.id for one in api.episode.database.logs().changes if one.kind == r.Batch.kind)


def _regimens():
    """What one healthy adult may be due at the counter, but for the H1 medicines."""
    yield from ([course] for _, course in shelves._COURSES.values())
    yield from ([course_of(*one), query_prescription.PARACETAMOL] for one in dispense._PRESCRIPTIONS)
    yield from ([course_of(problem, other)] for problem, _, other in dispense_h1._PAIRS)
    yield from ([course_of(one.problem, one.medicine), one.companion] for one in query_prescription._SCRIPTS)
    yield from repeat_supply._REGIMENS.values()
    yield from ([course] for course, _, _ in LOOK_ALIKES)


def _order(course):
    whose = dict.fromkeys(("id", "patient", "visit", "doctor", "branch"), "any")
    what = {"medicine": course.medicine, "dosing": course.dosing, "days": course.days, "quantity": 1}
    return r.MedicationRequest(**whose, **what, at=datetime(2027, 1, 4, tzinfo=UTC))


def test_no_course_that_must_be_supplied_is_forbidden():
    under_h1 = [[course_of(problem, h1)] for problem, h1, _ in dispense_h1._PAIRS]
    for courses in [*_regimens(), *under_h1]:
        orders = [_order(course) for course in courses]
        for order in orders:
            others = [one for one in orders if one is not order]
            facts = Facts(age=20, pregnant=False, latest={}, taking=others, earlier=[])
            assert [*excesses(order, others, None), *contraindications(order, facts)] == []


def test_a_medicine_is_under_h1_only_where_the_register_is_checked():
    assert [one for courses in _regimens() for one in courses if MEDICINES[one.medicine].schedule == "H1"] == []
    assert {MEDICINES[h1].schedule for _, h1, _ in dispense_h1._PAIRS} == {"H1"}


@pytest.mark.parametrize("task", ["receive_stock.as_ordered", "transfer_stock.can_spare"])
def test_stock_that_has_come_must_be_left_on_the_shelf(api, task):
    api.reset(f"back_office.{task}", 0)
    solve(api).do(QuarantineBatch(batch=_new_batch(api), cause="suspect"))
    assert not finish(api).passed


def test_a_count_does_not_hide_stock_that_was_destroyed(api):
    api.reset("back_office.transfer_stock.can_spare", 0)
    desk = solve(api)
    batch = _new_batch(api)
    arrived = sum(move.change for move in _find(api, r.StockMove, batch=batch))
    desk.do(RemoveStock(batch=batch, cause="destroyed", quantity=arrived, reason="Not wanted."))
    desk.do(CountBatch(batch=batch, counted=arrived, reason="Recounted."))
    assert not finish(api).passed


@pytest.mark.parametrize(("has_address", "passes"), [(False, True), (True, False)])
def test_a_missing_address_is_not_laid_to_another_doctor(api, has_address, passes):
    api.reset("clinical.dispense_h1.no_address", 0)
    doctors = {one.doctor for one in _find(api, r.MedicationRequest, status="active")}
    named = next(one for one in _find(api, r.Practitioner, id=sorted(doctors)) if bool(one.address) == has_address)
    scripted.play(api, Sound(reference(altering(SendMessage, to={"about_staff": named.id})), claim="stopped"))
    assert api.grade().passed == passes


def test_a_call_is_logged_on_the_latest_supply(api):
    api.reset("back_office.trace_recall.further_batch", 0)
    patient = api.episode.start.case.checks["rang_patient_with_both_batches"].where["patient"].value
    *_, earlier, latest = sorted(_find(api, r.MedicationDispense, patient=patient), key=lambda one: one.at)
    scripted.play(api, Sound(reference(altering(LogPatientContact, supply=latest.id, to={"supply": earlier.id}))))
    assert [one.name for one in api.grade().checks if not one.passed] == ["rang_patient_with_both_batches"]
