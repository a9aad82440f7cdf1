"""What reception's lists must tell, by tool and on screen."""

from datetime import date, time

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.generate.clinic import Clinic
from support.common import ADULT, Bench

ABHA = "22-7225-4829-5255"


def test_a_search_shows_the_guardian_and_abha_number_that_it_matched():
    bench = Bench()
    guardian = {"guardian_name": "Test Parent", "guardian_relation": "mother", "guardian_phone": "9123456780"}
    child = bench.call("reception", "register_patient", **ADULT | guardian | {"birth_date": "2018-05-17"})["id"]
    bench.call("reception", "link_abha", patient=child, number=ABHA)
    for text in ("9123456780", ABHA):
        (row,) = bench.call("reception", "search_patients", text=text)["rows"]
        assert (row["guardian_name"], row["guardian_phone"], row["abha_number"]) == ("Test Parent", "9123456780", ABHA)
    page = bench.client("reception").get("/patients?text=Test+Person").text
    assert "Guardian: Test Parent, 9123456780" in page
    assert f"ABHA {ABHA}" in page


def test_the_list_of_appointments_tells_the_time():
    bench = Bench()
    with bench.database.transaction() as tx:
        now = tx.now
    assert bench.call("reception", "list_appointments")["now"] == now.isoformat()


def _overdue(clinic):
    clinic.finish()
    return [one for one in clinic.all(r.Appointment) if one.status == "booked" and one.at < clinic.now]


def test_the_background_adds_no_late_arrivals_to_those_of_a_scene():
    assert _overdue(Clinic("late"))
    clinic = Clinic("late")
    booking = clinic.book(clinic.patient(), clinic.doctors()[0], at(clinic.today, time(9)))
    assert _overdue(clinic) == [booking]


def test_a_list_is_filtered_by_a_date_however_it_is_written(clinic):
    patient = clinic.find(r.DiagnosticReport)[0].patient
    rows = clinic.call("doctor", "list_results", patient=patient)["entries"]["rows"]
    day = date.fromisoformat(rows[0]["taken"][:10])
    for text in (f"{day}", f"{day:%d/%m/%Y}", f"{day:%d %b %Y}"):
        found = clinic.call("doctor", "list_results", patient=patient, text=text)["entries"]["rows"]
        assert found == [row for row in rows if row["taken"].startswith(f"{day}")]
