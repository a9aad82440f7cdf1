import pytest

from chartwork_ehr import records as r
from chartwork_ehr.chart.queries import GetSummary, ListNotes, ListResults
from chartwork_ehr.dispatch import peek
from chartwork_ehr.generate.base import SCENARIO_DATES
from chartwork_ehr.generate.clinic import Clinic, open_state
from chartwork_ehr.generate.lifelong import Life, other_long_charts, plain_patient
from chartwork_ehr.lab.catalogue import BLOOD_COUNT, EGFR, KIDNEY
from chartwork_ehr.staff.directory import actor_for


@pytest.mark.parametrize("sex", ["female", "male"])
@pytest.mark.parametrize("today", SCENARIO_DATES)
def test_a_long_chart_has_what_was_set_and_one_current_course_of_each_medicine(today, sex):
    clinic = Clinic("lifelong", "doctor", today=today)
    life = Life(clinic, plain_patient(clinic, 80, 84, sex), clinic.doctors()[0])
    life.has("I10").monitors(KIDNEY, BLOOD_COUNT).trend(EGFR, {life.first: 80, 0: 40})
    life.takes("ramipril-5", "1-0-0", until=110, why="Cough").takes("losartan-50", "1-0-0", since=110)
    patient = life.write().patient
    assert other_long_charts(clinic, patient)[0].patient.name == patient.name
    with open_state(clinic.base.image, clinic.finish()) as database:
        with database.transaction() as tx:
            actor = actor_for(tx, clinic.account(clinic.me.id))
            assert tx.find(r.Encounter, patient=patient.id)[0].at.date() == patient.registered_on
        summary, results, notes = (
            peek(database, actor, query(patient=patient.id)) for query in (GetSummary, ListResults, ListNotes)
        )
    assert [one.id for one in summary.current_medicines] == [life.current["losartan-50"].id]
    assert results.entries.total >= 100 and len({one.text for one in notes.entries.rows}) >= 10
    assert life.results[EGFR][0].value < 45 < 75 < life.results[EGFR][-1].value


def test_an_aside_is_in_the_middle_of_a_note_that_is_no_longer_than_the_filler():
    clinic, said = Clinic("lifelong", "doctor"), "Dry cough for a month, since the new tablet. Ramipril stopped."
    life = Life(clinic, plain_patient(clinic, 60, 70), clinic.doctors()[0]).has("I10")
    text = life.aside(life.reviews[3], said).note.text
    patient = life.write().patient
    others = [one.text for one in clinic.all(r.DocumentReference) if one.patient == patient.id and one.text != text]
    assert all(text.partition(said)) and len(set(others)) == len(others)
    assert sum(len(one) > len(text) for one in others) > len(others) / 2
