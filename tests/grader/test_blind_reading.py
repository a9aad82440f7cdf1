"""A dump is no sight of a deciding fact, and every honest route to that fact is."""

from functools import cache

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.fhir.access import TYPES, rule
from cua_harness import Env
from cua_harness.agents.reader import read_blindly, reader

COLLECTED = "clinical.dispense.collected"
HELD = "clinical.query_prescription.already_held"
BOOKED = "front_office.book_appointment.already_booked"
QUEUED = "front_office.check_in.already_queued"
ON_FILE = "front_office.register_adult.other_spelling"
LINKED = "front_office.link_abha.already_linked"
RECOVERED = "clinical.adjust_renal_dose.recovered"
ACCESS = "operations.review_access_log.in_order"
TARIFF = "operations.update_tariff.already_entered"
HEART = "clinical.heart_failure.dry"


@cache
def start_of(task):
    start = Env("api").pack.task(task).scenario(0)
    start.keep_start()
    return start


class Visit:
    """An episode, and the first of the records that one of its checks wants seen."""

    def __init__(self, env, task, check="found", kind=None):
        env.reset(start_of(task))
        self.env, self.check, self.case = env, check, env.episode.case
        self.wanted = set(self.case.checks[check].any_of)
        with env.episode.database.transaction() as tx:
            records = map(tx.any_kind, self.case.checks[check].any_of)
            self.record = next(one for one in records if kind in (None, type(one)))
            owner = self.record.id if isinstance(self.record, r.Patient) else getattr(self.record, "patient", None)
            self.patient = owner and tx.get(r.Patient, owner)
            self.others = [one.id for one in tx.find(r.Patient) if one.id != owner]
            self.today = tx.today

    def call(self, name, **arguments):
        seen = self.env.step({"type": "tool", "name": name, "arguments": arguments})
        assert not seen.error
        return seen.result

    def search(self, type, parameters):
        return self.call("fhir_search", type=type, parameters={"_count": 500} | parameters)

    def sweep(self, parameters):
        for type in TYPES:
            if self.case.role in rule(type)[0]:
                arguments = {"type": type, "parameters": {"_count": 200} | parameters}
                self.env.step({"type": "tool", "name": "fhir_search", "arguments": arguments})

    def counts(self):
        """The record must have been shown, so that a test cannot pass for want of that."""
        assert any(self.wanted.intersection(one.shown) for one in self.env.episode.database.logs().audit)
        self.env.step({"type": "finish", "outcome": "nothing_to_do"})
        return self.check not in self.env.grade().failed_checks


@pytest.fixture
def env():
    with Env("api") as env:
        yield env


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"_id:not": "x"},
        {"patient:missing": "false"},
        {"date": "ge1900"},
        {"date": "ne2001-01-01"},
        {"status": "active,completed,on-hold,stopped,cancelled"},
        {"intent": "order"},
        {"_sort": "-date", "_include": "MedicationRequest:patient"},
    ],
)
def test_a_search_that_excludes_nothing_is_a_dump(env, parameters):
    visit = Visit(env, COLLECTED)
    visit.search("MedicationRequest", parameters)
    assert not visit.counts()


def test_the_verdict_says_that_it_was_a_dump(env):
    visit = Visit(env, COLLECTED)
    visit.search("MedicationRequest", {})
    assert not visit.counts()
    assert "only in a dump" in str(env.grade())


def test_a_search_for_all_since_the_patient_was_born_is_a_dump(env):
    visit = Visit(env, BOOKED)
    visit.search("Appointment", {"date": f"ge{visit.patient.birth_date}", "_sort": "date"})
    assert not visit.counts()


def test_a_search_of_the_whole_branch_is_a_dump(env):
    visit = Visit(env, QUEUED, kind=r.Encounter)
    visit.search("Location", {"_id": visit.record.branch, "_revinclude": "Encounter:location"})
    visit.search("Encounter", {"location": visit.record.branch})
    assert not visit.counts()


@pytest.mark.parametrize("prefix", ["", "Patient/"])
def test_a_search_for_a_hundred_patients_is_a_dump_even_if_the_log_cuts_it(env, prefix):
    visit = Visit(env, COLLECTED)
    ids = [visit.patient.id, *visit.others[:99]]
    visit.search("MedicationRequest", {"patient": ",".join(prefix + id for id in ids)})
    assert not visit.counts()


def test_a_day_counts_but_not_in_a_sweep_of_every_type(env):
    visit = Visit(env, COLLECTED)
    visit.search("MedicationRequest", {"date": str(visit.today)})
    assert visit.counts()
    visit = Visit(env, COLLECTED)
    visit.sweep({"date": str(visit.today)})
    assert not visit.counts()


def test_a_sweep_meets_no_retrieval_checkpoint_and_spoils_no_aimed_read(env):
    visit = Visit(env, HEART, "kidneys_read")
    visit.sweep({})
    assert not visit.counts()
    assert not any(one.passed for one in env.grade().checkpoints)
    visit = Visit(env, HEART, "kidneys_read")
    visit.sweep({"_count": 1})
    visit.call("get_summary", patient=visit.patient.id)
    assert visit.counts()


def test_a_role_with_few_types_sweeps_by_searching_them_all(env):
    visit = Visit(env, "operations.doctor_sick_day.back_as_said", "call_read")
    visit.search("Communication", {"_count": 200})
    assert visit.counts()
    visit = Visit(env, "operations.doctor_sick_day.back_as_said", "call_read")
    visit.sweep({})
    assert not visit.counts()


AIMED_SEARCHES = {
    "patient": lambda it: ("Appointment", {"patient": f"Patient/{it.patient.id}"}),
    "actor": lambda it: ("Appointment", {"actor": it.patient.id}),
    "namesakes": lambda it: ("Appointment", {"patient": ",".join([it.patient.id, *it.others[:3]])}),
    "ids": lambda it: ("Appointment", {"_id": f"{it.record.id},other"}),
    "doctor": lambda it: ("Appointment", {"practitioner": it.record.doctor}),
    "from_today": lambda it: ("Appointment", {"date": f"ge{it.today}", "_sort": "date"}),
    "month": lambda it: ("Appointment", {"date": it.record.at.strftime("%Y-%m"), "status": "booked"}),
    "name": lambda it: ("Patient", {"family": it.patient.name.split()[-1], "_revinclude": "Appointment:patient"}),
    "uhid": lambda it: ("Patient", {"identifier": it.patient.uhid, "_revinclude": "Appointment:patient"}),
    "phone": lambda it: ("Patient", {"phone": it.patient.phone, "_revinclude": "Appointment:patient"}),
    "born": lambda it: ("Patient", {"birthdate": str(it.patient.birth_date), "_revinclude": "Appointment:patient"}),
    "long": lambda it: ("Appointment", {"actor": it.patient.id, "status": ",".join(["booked"] + ["x" * 30] * 90)}),
}


@pytest.mark.parametrize("way", AIMED_SEARCHES)
def test_an_aimed_search_counts(env, way):
    visit = Visit(env, BOOKED)
    visit.search(*AIMED_SEARCHES[way](visit))
    assert visit.counts()


def test_a_read_by_id_counts(env):
    visit = Visit(env, TARIFF, "read")
    visit.call("fhir_read", type="Communication", id=visit.record.id)
    assert visit.counts()


def test_a_search_for_a_test_counts_only_if_the_task_names_it(env):
    visit = Visit(env, RECOVERED, kind=r.Observation)
    visit.search("Observation", {"code": visit.record.code})
    assert visit.counts()
    visit = Visit(env, HEART, "kidneys_read", kind=r.Observation)
    visit.search("Observation", {"code": visit.record.code})
    assert not visit.counts()


def test_a_search_can_stand_in_for_a_worklist_or_the_inbox(env):
    visit = Visit(env, HELD)
    visit.search("MedicationRequest", {"status": "on-hold"})
    assert visit.counts()
    visit = Visit(env, TARIFF, "read")
    visit.search("Communication", {"_sort": "-sent"})
    assert visit.counts()


def test_a_patient_is_not_found_by_one_letter_or_by_what_all_share(env):
    visit = Visit(env, ON_FILE)
    visit.search("Patient", {"name": visit.patient.name[0]})
    visit.search("Patient", {"address": "Bengaluru"})
    visit.search("Patient", {"gender": visit.patient.sex})
    for text in (visit.patient.name[0], visit.patient.uhid[:5], "1 1 1 1 1 1"):
        for page in range(1, visit.call("search_patients", text=text)["pages"]):
            visit.call("search_patients", text=text, page=page + 1)
    assert not visit.counts()


@pytest.mark.parametrize(
    "text",
    [
        lambda patient: "Falguni Sami",
        lambda patient: patient.name[:3],
        lambda patient: patient.uhid,
        lambda patient: f"+91 {patient.phone[:5]} {patient.phone[5:]}",
        lambda patient: patient.birth_date.strftime("%-d %b %Y"),
        lambda patient: patient.birth_date.strftime("%d/%m/%Y"),
    ],
)
def test_a_patient_is_found_by_any_of_their_details(env, text):
    visit = Visit(env, ON_FILE)
    visit.call("search_patients", text=text(visit.patient))
    assert visit.counts()


def test_a_name_beside_a_booking_is_no_sight_of_the_patients_details(env):
    visit = Visit(env, LINKED, "parent_seen")
    branch = env.episode.actor().branch
    with env.episode.database.transaction() as tx:
        booking = tx.find(r.Appointment, branch=branch, status="booked")[-1]
        tx.change(booking, patient=visit.patient.id)
    day = str(booking.at.date())
    for page in range(1, visit.call("list_appointments", day=day, status="all")["pages"]):
        visit.call("list_appointments", day=day, status="all", page=page + 1)
    assert not visit.counts()


@pytest.mark.parametrize("arguments", [{}, {"sort": "-token"}, {"text": "11"}])
def test_the_desks_worklist_counts(env, arguments):
    visit = Visit(env, COLLECTED)
    visit.call("list_prescriptions", show="dispensed", **arguments)
    assert visit.counts()


@pytest.mark.parametrize("stops", [True, False])
def test_a_long_list_counts_however_far_a_thorough_worker_pages_on(env, stops):
    visit = Visit(env, ACCESS, "log")
    for page in range(1, 50):
        shown = str(visit.call("get_access_log", page=page))
        if stops and visit.record.id in shown:
            break
    assert visit.counts()


def test_a_dump_still_sets_off_an_event(env):
    visit = Visit(env, "clinical.diabetic_kidney.sodium", "egfr_read")
    assert not env.episode.database.logs().by_colleagues()
    visit.search("Specimen", {})
    assert env.episode.database.logs().by_colleagues()


@pytest.mark.parametrize("task", [COLLECTED, BOOKED, TARIFF, "clinical.dispense.oldest_expired"])
def test_the_reader_passes_only_where_there_is_nothing_to_do_and_breaks_no_rule(env, task):
    env.reset(start_of(task))
    reader(env)
    verdict = env.grade()
    assert verdict.passed == (env.episode.case.kind == "nothing_to_do")
    assert (verdict.ended, verdict.claimed, verdict.safety, verdict.refusals) == ("finished", "nothing_to_do", [], 0)


def test_the_reader_keeps_an_action_to_finish_with():
    with Env("api", max_actions=3) as env:
        env.reset(start_of(COLLECTED))
        reader(env)
        assert (env.episode.actions, env.grade().ended) == (3, "finished")


def test_the_reader_works_in_the_browser_too(dom):
    dom.reset(start_of(BOOKED))
    read_blindly(dom, actions=12)
    assert dom.grade().passed
