"""Credentials, panels and the reconciliation of outside records."""

from datetime import timedelta

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.errors import Invalid, Refused
from support.common import ADULT
from support.fhir import allergy, bring, bundle, person, result, urn


def _doctor(clinic, name, speciality="Nephrology"):
    details = {"phone": "9000000001", "role": "doctor", "branch": clinic.branch, "speciality": speciality}
    return clinic.call("admin", "add_staff", name=name, **details)["id"]


def test_a_renewal_sets_the_standing_and_nothing_is_filed_twice(clinic):
    doctor = _doctor(clinic, "Dr Test Zed")

    def record(days):
        last = (clinic.today + timedelta(days=days)).isoformat()
        cover = {"category": "indemnity_insurance", "number": "PI-1000", "valid_until": last}
        return clinic.call("admin", "record_credential", doctor=doctor, **cover)["id"]

    def standing():
        return clinic.call("admin", "list_credentials", text="Test Zed")["rows"][0]["standing"]

    assert standing() == "none_on_file"
    record(-1)
    assert standing() == "lapsed"
    renewal = record(364)
    assert standing() == "valid"
    with pytest.raises(Invalid, match="already on file"):
        record(364)
    clinic.call("admin", "withdraw_credential", credential=renewal, reason="Revoked")
    assert standing() == "lapsed"


def test_a_patient_has_one_named_doctor_in_each_speciality(clinic):
    one, other, surgeon = _doctor(clinic, "Dr One"), _doctor(clinic, "Dr Two"), _doctor(clinic, "Dr Three", "ENT")
    patient = clinic.call("reception", "register_patient", **ADULT)["id"]
    place = clinic.call("admin", "add_to_panel", doctor=one, patient=patient)["id"]
    clinic.call("admin", "add_to_panel", doctor=surgeon, patient=patient)
    with pytest.raises(Invalid, match="already on the panel of Dr One"):
        clinic.call("admin", "add_to_panel", doctor=other, patient=patient)
    with pytest.raises(Invalid, match="in Nephrology"):
        clinic.call("admin", "move_to_panel", place=place, doctor=surgeon)
    clinic.call("admin", "remove_from_panel", place=place, reason="Asked to change")
    assert clinic.call("admin", "add_to_panel", doctor=other, patient=patient)["id"] == place
    clinic.call("admin", "deactivate_staff", staff=other)
    assert [row["patients"] for row in clinic.call("reception", "list_panels", text="Dr Two")["rows"]] == [1]


def test_a_decision_holds_until_an_import_changes_the_item(clinic, tmp_path):
    def send(**more):
        return bring(clinic, tmp_path, bundle("collection", person(), allergy(urn(0), "Latex", **more), result(urn(0))))

    def state():
        waiting = {row["patient"]["id"]: row["awaiting"] for row in clinic.call("doctor", "list_unreconciled")["rows"]}
        shown = clinic.call("doctor", "get_reconciliation", patient=patient.id)
        return waiting.get(patient.id), shown["entries"]["rows"][0]["decision"], shown["patient"]["allergies"]

    (patient,) = send().registered
    items = {one.resource_type: one.id for one in clinic.find(r.outside.OutsideRecord, patient=patient.id)}
    awaiting = (1, "awaiting", ["Latex (outside record)"])
    assert state() == awaiting
    with pytest.raises(Invalid, match="are reconciled"):
        clinic.call("doctor", "decide_outside_item", item=items["Observation"], decision="accepted")
    with pytest.raises(Refused):
        clinic.call("pharmacy", "decide_outside_item", item=items["AllergyIntolerance"], decision="rejected")
    for decision in ("accepted", "rejected"):
        clinic.call("doctor", "decide_outside_item", item=items["AllergyIntolerance"], decision=decision)
    send()
    assert state() == (None, "rejected", [])
    send(criticality="high")
    assert state() == awaiting
