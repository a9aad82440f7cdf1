import sqlite3

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from chartwork_ehr import records as r
from chartwork_ehr.clock import TICK
from chartwork_ehr.errors import Invalid, StorageError
from chartwork_ehr.storage.database import Database
from chartwork_ehr.storage.validation import validate
from support.common import ADULT


def test_a_change_makes_a_version_and_keeps_the_old_one(clinic):
    patient = clinic.call("reception", "register_patient", **ADULT)["id"]
    clinic.call("reception", "update_patient", patient=patient, phone="9000000000")
    first, latest = (clinic.call("reception", "fhir_read", type="Patient", id=patient, version=v) for v in (1, None))
    assert (first["meta"]["versionId"], first["telecom"][0]["value"]) == ("1", "9876543210")
    assert (latest["meta"]["versionId"], latest["telecom"][0]["value"]) == ("2", "9000000000")


def test_a_change_keeps_elements_that_the_record_class_does_not_model(clinic):
    patient = clinic.find(r.Patient)[0]
    clinic.database.load({"Patient": [patient.document() | {"maritalStatus": {"text": "Married"}}]})
    clinic.call("reception", "update_patient", patient=patient.id, phone="9000000000")
    assert clinic.call("reception", "fhir_read", type="Patient", id=patient.id)["maritalStatus"] == {"text": "Married"}


@pytest.mark.parametrize("statement", ["DELETE FROM audit", "UPDATE audit SET actor = 'x'", "DELETE FROM change"])
def test_the_logs_are_append_only(clinic, statement):
    clinic.call("reception", "register_patient", **ADULT)
    with pytest.raises(IntegrityError, match="append-only"), clinic.database.transaction() as tx:
        tx.connection.execute(text(statement))


def test_a_command_that_fails_half_way_leaves_nothing(clinic):
    _, visit = clinic.open_visit()
    order = clinic.call("doctor", "order_test", visit=visit, test="24331-1")["id"]
    clinic.call("lab", "collect_specimen", order=order, tube="lavender_edta")
    before = clinic.database.dump()
    results = [{"analyte": code, "value": 100, "unit": "mg/dL"} for code in ("2093-3", "2571-8", "2085-9", "13457-7")]
    results[-1]["unit"] = "kg"
    with pytest.raises(Invalid, match="Use mg/dL"):
        clinic.call("lab", "enter_results", order=order, results=results)
    assert clinic.database.dump() == before
    assert clinic.audit()[-1].outcome == "rejected"


def test_the_clock_moves_one_tick_for_each_command_and_for_nothing_else(clinic):
    clinic.call("reception", "get_queue")
    with pytest.raises(Invalid):
        clinic.call("reception", "register_patient")
    clinic.call("reception", "register_patient", **ADULT)
    clinic.call("reception", "get_queue")
    start = clinic.audit()[0].at
    assert [entry.at for entry in clinic.audit()] == [start, start, start + TICK, start + TICK]


def test_a_read_logs_the_ids_that_it_showed(clinic):
    rows = clinic.call("reception", "search_patients", text="a")["rows"]
    entry = clinic.audit()[-1]
    assert rows and entry.shown == [row["id"] for row in rows]
    assert (entry.actor, entry.role) == (clinic.actor("reception").id, "reception")


@pytest.mark.parametrize("fault", [{"gender": "f"}, {"colour": "blue"}, {"birthDate": "17/05/1990"}])
def test_validation_refuses_bad_fhir_and_codes_outside_a_required_value_set(fault):
    validate({"resourceType": "Patient", "gender": "female"})
    with pytest.raises(Invalid, match="Not valid FHIR"):
        validate({"resourceType": "Patient"} | fault)


def test_a_file_keeps_what_was_written(clinic, tmp_path):
    (file := tmp_path / "clinic.db").write_bytes(clinic.database.image())
    clinic.database = Database.open(file)
    patient = clinic.call("reception", "register_patient", **ADULT)["id"]
    clinic.database.close()
    clinic.database = Database.open(file)
    assert clinic.call("reception", "get_patient", patient=patient)["patient"]["name"] == "Test Person"


def test_other_files_are_refused_and_left_alone(clinic, tmp_path):
    (notes := tmp_path / "notes.db").write_text("not a database " * 100)
    with pytest.raises(StorageError, match="is not a Chartwork database"):
        Database.open(notes)
    assert notes.read_text() == "not a database " * 100
    (newer := tmp_path / "newer.db").write_bytes(clinic.database.image())
    connection = sqlite3.connect(newer)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    with pytest.raises(StorageError, match="schema version 99"):
        Database.open(newer)
