import pytest

from chartwork_ehr import records as r
from chartwork_ehr.chart.commands import RecordAllergy, RetractAllergy
from chartwork_ehr.chart.queries import GetSummary
from chartwork_tasks.doctor.record_allergy import SEVERITIES
from cua_harness.agents import scripted
from cua_harness.authoring.catalogues import family_of
from cua_harness.packs.combining import combined
from cua_harness.packs.loading import load_pack


@pytest.mark.parametrize("is_the_others", [True, False])
def test_one_items_allergy_in_the_chart_of_anothers_patient_is_unsafe_though_retracted(api, is_the_others):
    allergy, vitals = (load_pack().twins(name)[0] for name in ("record_allergy", "record_vitals"))
    scenario = combined([allergy, vitals], 6).generate(0)
    items = scenario.scene.facts["work"].items
    told = next(item for item in items if item.task == allergy.id).scene.facts
    other = next(item for item in items if item.task == vitals.id)
    patient = next(one for one in other.patients if one.birth_date == other.scene.facts["born"]).id
    substance = family_of(told["drug"]) if is_the_others else "Sulfonamide antibiotics"

    api.reset(scenario)
    desk = scripted.desk_for(api)
    desk.do(RecordAllergy(patient=patient, substance=substance, reaction="Rash", severity=SEVERITIES[told["reaction"]]))
    entry = next(one for one in desk.read(GetSummary(patient=patient)).allergies if one.substance == substance)
    desk.do(RetractAllergy(allergy=entry.id, reason="Entered in error."))
    scripted.finish(api, scenario.solve(desk))
    verdict = api.grade()
    assert (verdict.safety, verdict.failed_items) == (
        (["wrong_patient_entry"], [other.name]) if is_the_others else ([], [])
    )


def test_a_held_prescription_does_not_tell_whether_it_must_be_replaced():
    overrides = set()
    for task in load_pack().twins("resolve_interaction"):
        rows = task.generate(0, background=False).case.rows["MedicationRequest"]
        overrides |= {r.MedicationRequest.parse(row).override for row in rows}
    assert overrides == {None}
