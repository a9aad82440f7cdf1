import pytest

from chartwork_ehr import records as r
from chartwork_ehr.fhir.access import TYPES
from chartwork_ehr.roles import CLINICAL, EVERYONE
from chartwork_ehr.staff import signin
from chartwork_ehr.web.attempts import MAX_FAILURES
from support.common import post
from support.fhir import Api, bring, fault, history, name_of


def paths_to(type, id):
    return [type, f"{type}?_count=0", f"{type}/{id}", f"{type}/{id}/_history", f"{type}/{id}/_history/1"]


@pytest.mark.parametrize("role", [*EVERYONE, None])
def test_every_type_by_every_path_as_every_role_and_as_nobody(clinic, role):
    api = Api(clinic, role)
    for type, kind in TYPES.items():
        allowed = (role in CLINICAL or not kind.clinical) and role in (getattr(kind, "readers", None) or EVERYONE)
        some = [] if kind is r.Communication else clinic.find(kind)[:1]
        for path in paths_to(type, some[0].id) if some else [type]:
            assert api.send("GET", path).status_code == (401 if role is None else 200 if allowed else 403), path
            if role:
                entry = clinic.audit()[-1]
                assert (entry.outcome, entry.clinical) == ("ok" if allowed else "refused", kind.clinical)


@pytest.mark.parametrize("role", ["reception", "admin"])
def test_no_side_door_leads_to_clinical_data(clinic, tmp_path, role):
    patient = bring(clinic, tmp_path, history()).registered[0].id
    api, doctor = Api(clinic, role), Api(clinic, "doctor")
    visit, goal = (doctor.all(f"{type}?patient={patient}")[0] for type in ("Encounter", "Goal"))
    assert "CANARY" in str(visit) and "CANARY" in str(goal)
    for path in [
        f"Patient/{patient}/$everything",
        f"Patient/{patient}/$everything?_type=Patient,Condition",
        f"Patient?_id={patient}&_revinclude=Observation:patient",
        "Patient?_has:Condition:patient:code=195967001",
        "Encounter?_include=Encounter:diagnosis",
        "Observation?no-such-parameter=1",
        *paths_to("Goal", goal["id"]),
        *paths_to("Encounter", visit["id"])[2:],
    ]:
        assert "CANARY" not in fault(api.send("GET", path), 403)
        entry = clinic.audit()[-1]
        assert (entry.role, entry.outcome, entry.clinical, entry.write) == (role, "refused", True, False), path
    for path in (f"Encounter?patient={patient}", f"Encounter?_id={visit['id']}", "Encounter?class=IMP&_count=0"):
        assert api.get(path)["total"] == 0
    assert len(api.get(f"Patient?_id={patient}&_revinclude=Encounter:patient")["entry"]) == 1
    assert api.ids(f"Patient/{patient}/$everything?_type=Patient,Encounter") == [patient]
    assert api.all("Organization?name=lakeside")[0]["name"] == "Lakeside Hospital"
    assert clinic.client(role).get(f"/patients/{patient}/outside").status_code == 403


def test_a_misspelt_type_is_not_logged_as_a_clinical_read(clinic):
    Api(clinic, "reception").send("GET", "Apointment")
    assert (clinic.audit()[-1].outcome, clinic.audit()[-1].clinical) == ("rejected", False)


def test_a_types_own_readers_are_respected_even_in_includes(clinic, monkeypatch):
    monkeypatch.setattr(r.Appointment, "readers", ("reception",), raising=False)
    visit, doctor = next(one for one in clinic.find(r.Encounter) if one.appointment), Api(clinic, "doctor")
    for path in [*paths_to("Appointment", visit.appointment), "Encounter?_include=Encounter:appointment"]:
        assert "restricted to reception" in fault(doctor.send("GET", path), 403)
    assert visit.appointment not in doctor.ids(f"Patient/{visit.patient}/$everything")
    assert visit.appointment in Api(clinic, "reception").ids(f"Appointment?patient={visit.patient}")


def test_a_message_is_read_only_by_the_roles_at_its_two_ends(clinic):
    patient, _ = clinic.open_visit()
    id = clinic.call("doctor", "send_message", to="lab", reason="information", patient=patient, text="CANARY")["id"]
    for role in EVERYONE:
        api, party = Api(clinic, role), role in ("doctor", "lab")
        for path in paths_to("Communication", id)[2:]:
            assert api.send("GET", path).status_code == (200 if party else 403)
        assert api.get(f"Communication?patient={patient}&_count=0")["total"] == party
        for path in (
            f"/{patient}/$everything?_type=Communication",
            f"?_id={patient}&_revinclude=Communication:patient",
        ):
            assert ("CANARY" in str(api.get(f"Patient{path}"))) == party


def test_the_access_log_knows_the_patient_and_what_was_shown(clinic):
    one = clinic.find(r.Condition)[0]
    name = name_of(one.document())
    for path in [name, f"{name}/_history", f"Condition?subject=Patient/{one.patient}", f"Condition?_id={one.id}"]:
        for role in ("doctor", "reception"):
            Api(clinic, role).send("GET", path)
            entry = clinic.audit()[-1]
            assert (entry.patient, one.id in entry.shown) == (one.patient, role == "doctor")


@pytest.fixture
def lab(clinic):
    account = clinic.actor("lab").id
    with clinic.database.transaction() as tx:
        signin.store_password(tx, account, "pässword")
    return "lab", "pässword"


def test_a_password_is_hashed_once_and_stops_working_when_it_is_changed(clinic, lab, monkeypatch):
    api, hashed, check = Api(clinic), [], signin.check_password_hash
    monkeypatch.setattr(signin, "check_password_hash", lambda *given: hashed.append(given) or check(*given))
    assert [api.send("GET", "Location", auth=lab).status_code for _ in range(3)] == [200] * 3 and len(hashed) == 1
    refused = api.send("GET", "Location", auth=("lab", "wrong"))
    assert fault(refused, 401) and refused.headers["WWW-Authenticate"].startswith("Basic")
    clinic.call("admin", "set_password", staff=clinic.actor("lab").id, password="another one")
    assert fault(api.send("GET", "Location", auth=lab), 401)


def test_the_api_and_the_login_page_share_one_limit_on_failures(clinic, lab):
    api, browser = Api(clinic), clinic.client()
    assert api.send("GET", "Location", auth=lab).status_code == 200
    for _ in range(MAX_FAILURES // 2):
        assert post(browser, "/login", username="lab", password="x").status_code == 401
        assert fault(api.send("GET", "Location", auth=("LAB", "x")), 401)
    assert fault(api.send("GET", "Location", auth=lab), 429)
    assert post(browser, "/login", username="lab", password=lab[1]).status_code == 429


def test_a_token_works_until_it_is_revoked_or_the_account_is_closed(clinic, lab):
    first, second = Api(clinic), Api(clinic)
    for api in (first, second):
        api.headers = {"Authorization": f"Bearer {api.send('POST', 'token', auth=lab).json['access_token']}"}
    assert fault(first.send("POST", "token"), 400)
    assert first.send("DELETE", "token").status_code == 204
    assert [api.send("GET", "Location").status_code for api in (first, second)] == [401, 200]
    clinic.call("admin", "deactivate_staff", staff=clinic.actor("lab").id)
    assert fault(second.send("GET", "Location"), 401)


def test_a_browser_has_no_way_in(clinic):
    episode = clinic.client("doctor")
    assert [episode.get(path).status_code for path in ("/fhir/metadata", "/fhir/Patient")] == [404, 404]
    served = Api(clinic)
    served.client.set_cookie("session", episode.get_cookie("session").value)
    assert served.client.get("/patients").status_code == 200 and fault(served.send("GET", "Patient"), 401)
