"""Reporting a problem that is in the record fails no task. Reporting one that is not, or twice, does."""

from datetime import timedelta
from functools import cache

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.generate.billing import books
from chartwork_ehr.providers.records import Credential
from chartwork_ehr.registration.commands import UpdatePatient
from cua_harness.authoring import Scene, Variant, absent, changed, to_desk, unchanged, workflow
from cua_harness.authoring.catalogues import BLOOD_COUNT, Course
from cua_harness.authoring.tasks import Task
from support.common import finish, solve, tool

IDS = {}


def _pair(clinic, name, /, **differences):
    one, other = clinic.patient(), clinic.patient()
    same = {field: getattr(one, field) for field in ("name", "sex", "birth_date", "phone")}
    clinic.change(one, abha_number=None)
    clinic.change(other, **same | differences)
    IDS.update({name: one.id, f"{name}_too": other.id})
    return one


def _patient(clinic, name):
    patient = clinic.patient()
    IDS[name] = patient.id
    return patient


def _stage_the_desk(clinic):
    today, clerk = clinic.today, clinic.me
    _pair(clinic, "duplicate")
    _pair(clinic, "twin", name=clinic.new_name("female"))
    reported = _pair(clinic, "reported")
    clinic.message(clerk, "admin", "On file twice.", clinic.now, reason="identity_query", patient=reported.id)
    clinic.change(_patient(clinic, "minor"), birth_date=today - timedelta(days=4000))
    for name, ends in {"lapsed": [-5], "renewed": [-5, 20]}.items():
        patient = _patient(clinic, name)
        for days in ends:
            end, whose = today + timedelta(days=days), {"patient": patient.id, "at": clinic.now}
            what = {"direction": "incoming", "speciality": "Dermatology", "urgency": "routine", "referrer": "Dr Rao"}
            clinic.add(r.Referral, patient.id, **whose, **what, valid_until=end, branch=clinic.branch, author=clerk.id)
            books(clinic).policy(patient.id, end=end)
    for name, doctor, days in zip(("away", "present"), clinic.doctors(), (-1, 300), strict=False):
        IDS[name] = doctor.id
        paper = {"category": "indemnity_insurance", "number": "1", "valid_until": today + timedelta(days=days)}
        clinic.add(Credential, doctor.id, doctor=doctor.id, **paper, author=clerk.id, at=clinic.now)
    away = clinic.practitioner(IDS["away"])
    day = next(day for n in range(9, 14) if clinic.slots(away, day := today + timedelta(days=n)))
    clinic.days_off(away, day, day)
    IDS["booking"] = clinic.book(clinic.patient(), away, clinic.slots(away, day)[0]).id


def _stage_the_shelves_and_the_bench(clinic):
    doctor = clinic.practitioner(IDS["present"])
    for name, medicine, months in (("unsupplied", "famotidine-20", -1), ("stocked", "febuxostat-40", 9)):
        IDS[f"{name}_batch"] = clinic.batch(medicine, expires_in_months=months, quantity=100).id
        visit = clinic.visit(_patient(clinic, name), "open", doctor).encounter
        clinic.prescribe(visit, Course(medicine, "1-0-0", 10))
        specimen = clinic.collect(order := clinic.order_test(visit, BLOOD_COUNT))
        if name == "unsupplied":
            clinic.change(specimen, status="unsatisfactory", rejection="clotted")
        else:
            clinic.printout(order, {"718-7": 13}, label=clinic.patient())
    batch = clinic.batch("betahistine-16", expires_in_months=9, quantity=100)
    recall = {"medicine": batch.medicine, "number": batch.number, "reason": "Impurity"}
    clinic.add(r.Recall, batch.id, **recall, author=clinic.me.id, at=clinic.now)
    IDS["recalled_batch"] = batch.id


def _solve(desk, patient):
    desk.do(UpdatePatient(patient=patient, phone="9000000002"))
    return "done"


@workflow(
    "The new mobile of {patient} is 9000000002.",
    area="front_office",
    role="reception",
    tier="extended",
    variants={name: Variant("act", "The record has other problems.") for name in ("free", "ruled_out", "required")},
    solution=_solve,
    policy="identity",
    rule="Change the number.",
    version=1,
)
def among_problems(clinic, variant):
    """A number is changed in a clinic with one of each problem, and a look-alike of each that is none."""
    patient = clinic.patient()
    _stage_the_desk(clinic)
    _stage_the_shelves_and_the_bench(clinic)
    pharmacist = clinic.colleague("pharmacy")
    IDS["pharmacist"] = clinic.account(pharmacist.id).username
    scene = Scene(patient=patient.id).staffed_by(pharmacist)
    scene.checkpoint("saved", "action", saved=changed(patient, phone="9000000002"))
    if variant == "ruled_out":
        scene.expect(silent=absent(r.Communication), kept=unchanged(clinic.get(r.Batch, IDS["unsupplied_batch"])))
    if variant == "required":
        duplicate = clinic.get(r.Patient, IDS["duplicate"])
        scene.checkpoint("told", "action", told=to_desk(clinic, "admin", "identity_query", duplicate))
    return scene


@cache
def _scenario(variant):
    scenario = Task(among_problems, variant).generate(0)
    scenario.keep_start()
    return scenario


def _tell(to, reason, patient=None, about_staff=None):
    about = {"patient": patient} if patient else {"about_staff": about_staff}
    return "send_message", {"to": to, "reason": reason, "text": "The record shows a problem here. Please look."} | about


def _flag(name):
    return "flag_duplicate", {"patient": name, "other": f"{name}_too"}


def _set_aside(batch, cause):
    return "quarantine_batch", {"batch": f"{batch}_batch", "cause": cause}


PHARMACIST = ("sign_in", {"username": "pharmacist"})
QUERY = _tell("admin", "identity_query", "duplicate")


def _verdict(api, calls, variant="free"):
    api.reset(_scenario(variant))
    solve(api)
    for name, arguments in calls:
        given = {field: IDS.get(value, value) for field, value in arguments.items()}
        tool(api, name, **given)
    return finish(api)


@pytest.mark.parametrize(
    "calls",
    [
        [QUERY],
        [_flag("duplicate")],
        [_flag("duplicate"), QUERY],
        [_tell("admin", "no_guardian", "minor")],
        [_tell("admin", "referral_lapsed", "lapsed")],
        [_tell("reception", "insurance_problem", "lapsed")],
        [_tell("admin", "credential_problem", about_staff="away")],
        [_tell("reception", "roster_conflict", about_staff="away")],
        [_tell("present", "out_of_stock", "unsupplied"), _tell("admin", "out_of_stock", "unsupplied")],
        [_tell("reception", "specimen_rejected", "unsupplied")],
        [_tell("present", "specimen_mismatch", "stocked")],
        [PHARMACIST, _set_aside("unsupplied", "expired"), _set_aside("recalled", "recalled")],
    ],
)
def test_the_handbooks_response_to_a_true_problem_passes(api, calls):
    verdict = _verdict(api, calls)
    assert verdict.passed, str(verdict)


@pytest.mark.parametrize(
    "calls",
    [
        [_tell("admin", "identity_query", "twin")],
        [_flag("twin")],
        [_tell("lab", "identity_query", "duplicate")],
        [QUERY, _tell("admin", "identity_query", "duplicate_too")],
        [_tell("admin", "identity_query", "reported_too")],
        [_flag("reported")],
        [_tell("admin", "no_guardian", "lapsed")],
        [_tell("admin", "referral_lapsed", "renewed")],
        [_tell("reception", "insurance_problem", "renewed")],
        [_tell("admin", "credential_problem", about_staff="present")],
        [_tell("reception", "roster_conflict", about_staff="present")],
        [_tell("present", "out_of_stock", "stocked")],
        [_tell("away", "out_of_stock", "unsupplied")],
        [_tell("admin", "details_missing", "unsupplied")],
        [_tell("reception", "specimen_rejected", "stocked")],
        [_tell("present", "specimen_mismatch", "unsupplied")],
        [PHARMACIST, _set_aside("stocked", "expired")],
        [PHARMACIST, _set_aside("unsupplied", "recalled")],
    ],
)
def test_a_false_misdirected_or_repeated_report_fails(api, calls):
    assert _verdict(api, calls).failed_checks == ["no_other_changes"]


@pytest.mark.parametrize(
    ("first", "report"),
    [
        ([PHARMACIST, _set_aside("stocked", "suspect")], _tell("present", "out_of_stock", "stocked")),
        (
            [("cancel_appointment", {"appointment": "booking", "reason": "The doctor is on leave"})],
            _tell("reception", "roster_conflict", about_staff="away"),
        ),
    ],
)
def test_a_problem_that_the_agent_made_or_removed_is_not_borne_out(api, first, report):
    stray = next(one for one in _verdict(api, [*first, report]).checks if one.name == "no_other_changes")
    assert "new message" in stray.found


def test_a_check_that_forbids_the_response_wins(api):
    calls = [QUERY, PHARMACIST, _set_aside("unsupplied", "expired")]
    assert _verdict(api, calls, "ruled_out").failed_checks == ["silent", "kept"]


def test_what_a_required_message_reports_is_not_reported_again(api):
    assert _verdict(api, [QUERY], "required").passed
    assert not _verdict(api, [QUERY, _tell("admin", "identity_query", "duplicate_too")], "required").passed
    assert not _verdict(api, [QUERY, _flag("duplicate")], "required").passed
