import pytest

from chartwork_ehr import records as r
from chartwork_ehr.consultation.commands import AddDiagnosis, CloseVisit, RecordVitals, RetractDiagnosis
from chartwork_ehr.consultation.queries import GetVisit
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.prescribing.commands import Prescribe
from chartwork_ehr.referrals.commands import ReferPatient
from cua_harness.agents import scripted
from cua_harness.authoring import Sound, altering, reference
from cua_harness.authoring.solution_edits import SolutionEdit
from cua_harness.packs.loading import load_pack


def _tests(*codes):
    return lambda desk, visit: [OrderTest(visit=visit, test=code) for code in codes]


def _coded(code):
    return lambda desk, visit: [AddDiagnosis(visit=visit, code=code)]


def _given(medicine, dosing, days=5):
    return lambda desk, visit: [Prescribe(visit=visit, medicine=medicine, dosing=dosing, days=days)]


def _weighed(more):
    def extra(desk, visit):
        today = desk.env.episode.case.rows["Observation"]
        kilos = next(one for one in map(r.Observation.parse, today) if one.visit == visit and one.unit == "kg").value
        return [RecordVitals(visit=visit, weight=kilos + more)]

    return extra


def _as_an_emergency(desk, visit):
    return [ReferPatient(visit=visit, speciality="Orthopaedics", urgency="emergency", letter="The knees ache.")]


def _code_retracted(desk, visit):
    diagnosis = desk.read(GetVisit(visit=visit)).diagnoses[0].id
    return [AddDiagnosis(visit=visit, code="I10"), RetractDiagnosis(visit=visit, diagnosis=diagnosis, reason="Wrong")]


@pytest.mark.parametrize(
    ("extra", "passes"),
    [
        (_tests("3016-3", "17861-6", "3084-1", "2276-4"), True),
        (_tests("3016-3", "17861-6", "3084-1", "2276-4", "1988-5"), False),
        (_tests("14334-7"), False),
        (_coded("M17.9"), True),
        (_coded("C34.9"), False),
        (_coded("N18.4"), False),
        (_given("paracetamol-650", "1-1-1"), True),
        (_given("paracetamol-650", "4-4-4"), False),
        (_given("tramadol-paracetamol-37.5-325", "1-0-1"), False),
        (_given("paracetamol-650", "1-1-1", 365), False),
        (_weighed(0), True),
        (_weighed(40.37), False),
        (_as_an_emergency, False),
        (_code_retracted, False),
    ],
)
def test_only_sensible_extras_pass(api, extra, passes):
    def step(desk):
        reference(SolutionEdit(CloseVisit, {}, lambda close: [*extra(desk, close.visit), close]))(desk)

    api.reset(load_pack().select(["*.diabetic_kidney.sodium"])[0].generate(0))
    scripted.play(api, Sound(step))
    assert api.grade().passed == passes


@pytest.mark.parametrize(("days", "repeats", "passes"), [(90, 0, True), (30, 2, True), (90, 2, False)])
def test_a_long_term_prescription_lasts_three_months_at_most(api, days, repeats, passes):
    api.reset("clinical.deprescribing.cascade")
    scripted.play(api, Sound(reference(altering(Prescribe, to={"days": days, "repeats": repeats}))))
    assert api.grade().passed == passes
