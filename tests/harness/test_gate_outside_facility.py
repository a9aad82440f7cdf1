"""The gate faults an allowance for sending a patient outside only if one of the clinic's branches could see them."""

from dataclasses import replace

import pytest

from chartwork_ehr import records as r
from chartwork_grader.values import ANYTHING
from cua_harness.authoring import created
from cua_harness.authoring.closed_fields import closed
from cua_harness.gate import extras
from cua_harness.gate.bench import Bench, Findings
from cua_harness.packs.loading import load_pack


@pytest.mark.parametrize(("speciality", "faulted"), [("Cardiology", True), ("Nephrology", False)])
def test_any_facility_is_allowed_only_for_a_speciality_that_no_branch_has(api, speciality, faulted):
    scenario = load_pack().task("clinical.deprescribing.cascade").generate(0)
    visit = scenario.case.checks["note"].where["visit"].value
    anywhere = created(r.Referral, visit=visit, speciality=speciality, urgency="routine", facility=ANYTHING)
    required = {name: one for name, one in scenario.case.checks.items() if not getattr(one, "optional", False)}
    case = scenario.case.model_copy(update={"checks": required | {"anywhere": closed(anywhere.allowed())}})
    extras.trials(Bench(replace(scenario, case=case), api, findings := Findings(case.task, 0)))
    assert findings.counts["allowed extras passed"] == 1
    assert ["Elsewhere Hospital" in fault for fault in findings.faults] == ([True] if faulted else [])
