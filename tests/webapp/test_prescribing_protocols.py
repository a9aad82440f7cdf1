import pytest

from chartwork_ehr import records as r
from chartwork_ehr.generate.base import SCENARIO_DATES
from chartwork_ehr.generate.clinic import Clinic, parts_of
from chartwork_ehr.generate.problems import PROBLEMS, Course
from chartwork_ehr.pharmacy.formulary import MEDICINES
from chartwork_tasks.kit.doses import equals, measures


@pytest.mark.parametrize(
    ("code", "milligrams"),
    [("amlodipine-2.5", 2.5), ("levothyroxine-50", 0.05), ("paracetamol-120", 24), ("co-amoxiclav-625", None)],
)
def test_a_strength_is_read_from_the_name(code, milligrams):
    assert MEDICINES[code].milligrams == milligrams


def test_a_dose_can_be_made_up_from_any_strength_but_never_half_a_capsule():
    assert {one.medicine: one.least for one in equals(Course("amoxicillin-250", "1-0-1", 5))} == {
        "amoxicillin-125": 10,
        "amoxicillin-250": 1,
        "amoxicillin-forte-250": 5,
    }


def test_no_dose_is_more_than_the_pharmacy_would_supply():
    assert list(measures("amoxicillin", 1100, 1200)) == []


def test_a_patient_taken_from_the_background_is_left_out_of_its_day():
    clinic = Clinic("taken", "doctor", SCENARIO_DATES[0])
    wanted = {parts_of(clinic).queue.places[0].patient, next(iter(parts_of(clinic).diary.planned.values()))}
    taken = {clinic.patient_who(lambda profile: profile.id in wanted).id for _ in wanted}
    with pytest.raises(LookupError):
        clinic.patient_who(lambda profile: profile.id in wanted)
    clinic.finish()
    assert taken == wanted
    assert taken.isdisjoint(one.patient for one in [*clinic.all(r.Encounter), *clinic.all(r.Appointment)])


def test_a_staged_visit_can_have_given_vitals_and_a_weekly_or_liquid_course():
    clinic = Clinic("staged", "doctor", SCENARIO_DATES[0])
    visit = clinic.visit(clinic.patient(), "open", clinic.me).encounter
    clinic.vitals(visit, PROBLEMS["J06.9"], temperature=39.5, weight=None)
    readings = {one.unit: one.value for one in clinic.all(r.Observation)}
    assert readings["Cel"] == 39.5 and "kg" not in readings
    assert clinic.prescribe(visit, Course("methotrexate-7.5", "2-0-0", 28, frequency="weekly")).quantity == 8
    assert clinic.prescribe(visit, Course("paracetamol-120", "10-10-10", 3)).quantity == 2
