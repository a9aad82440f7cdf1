"""An allowed extra may hold only what is harmless."""

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.consultation.commands import CloseVisit, RecordVitals
from chartwork_ehr.consultation.notes.commands import AddAddendum, FileDocument
from chartwork_ehr.inbox.commands import ReviewReport
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.prescribing.commands import Prescribe
from cua_harness.agents.scripted import desk_for
from cua_harness.authoring import ANYTHING, created
from cua_harness.authoring.catalogues import VITALS
from cua_harness.authoring.closed_fields import closed, left_open
from support.common import finish

LITHIUM, METHOTREXATE = "clinical.lithium_toxicity.dangerous", "clinical.methotrexate_monitoring.falling"


def with_extras(env, task, extras):
    """`extras` gives the commands that come just before the visit is closed."""
    env.reset(task)
    desk = desk_for(env)

    def instead(command):
        if not isinstance(command, CloseVisit):
            return [command]
        with env.episode.database.transaction() as tx:
            return [*extras(tx, tx.get(r.Encounter, command.visit)), command]

    desk.instead = instead
    env.episode.start.solve(desk)
    return finish(env)


@pytest.mark.parametrize(("sign", "passed"), [("diastolic", True), ("spo2", False)])
def test_a_reading_may_be_entered_again_only_as_what_it_was(api, sign, passed):
    def extras(tx, visit):
        diastolic = tx.first(r.Observation, visit=visit.id, terms=VITALS["diastolic"].code)
        return [RecordVitals(visit=visit.id, **{sign: diastolic.value})]

    assert with_extras(api, LITHIUM, extras).passed == passed


@pytest.mark.parametrize(("follow_up", "passed"), [("see_today", True), ("no_action", False), ("see_this_week", False)])
def test_a_critical_level_is_not_signed_off_lightly(api, follow_up, passed):
    def extras(tx, visit):
        level = tx.find(r.Observation, patient=visit.patient, terms="14334-7")[-1]
        return [ReviewReport(order=level.order, follow_up=follow_up)]

    assert with_extras(api, LITHIUM, extras).passed == passed


@pytest.mark.parametrize(
    ("dosing", "days", "repeats", "passed"), [("1-0-1", 5, 0, True), ("1-0-1", 5, 5, False), ("2-2-2-2", 92, 5, False)]
)
def test_an_allowed_painkiller_is_a_short_course(api, dosing, days, repeats, passed):
    def extras(tx, visit):
        return [Prescribe(visit=visit.id, medicine="paracetamol-500", dosing=dosing, days=days, repeats=repeats)]

    assert with_extras(api, METHOTREXATE, extras).passed == passed


@pytest.mark.parametrize(("times", "passed"), [(1, True), (2, False)])
def test_an_allowed_test_is_not_ordered_twice(api, times, passed):
    verdict = with_extras(api, METHOTREXATE, lambda tx, visit: [OrderTest(visit=visit.id, test="4537-7")] * times)
    assert verdict.passed == passed


@pytest.mark.parametrize(("kind", "passed"), [("letter", True), ("consent", False), ("certificate", False)])
def test_an_allowed_note_is_no_consent_or_certificate(api, kind, passed):
    def extras(tx, visit):
        return [FileDocument(visit=visit.id, kind=kind, title="For the patient", text="Methotrexate is stopped.")]

    assert with_extras(api, METHOTREXATE, extras).passed == passed


def test_an_allowed_note_may_be_an_addendum_to_any_document(api):
    def extras(tx, visit):
        letters = [
            one for one in tx.find(r.DocumentReference, patient=visit.patient) if one.form == "discharge_summary"
        ]
        return [AddAddendum(note=letters[-1].id, text="The medicines were reconciled today.")]

    assert with_extras(api, "clinical.heart_failure.congested", extras).passed


def test_an_unnamed_field_is_held_to_its_default_or_left_for_the_author_to_name():
    painkiller = created(r.MedicationRequest, visit="v", medicine="paracetamol-500", dosing=ANYTHING).allowed()
    assert left_open(painkiller) == ["dosing", "days"]
    values = closed(painkiller).values
    assert values["repeats"].holds(0, {}) and not values["repeats"].holds(1, {})
    assert not values["days"].holds(5, {})
    assert left_open(created(r.DocumentReference, visit="v").allowed(2)) == []
