"""Items in one clinic: each has its own verdict, and what cannot be shared is refused by name."""

from datetime import timedelta

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.generate.clinic import Clinic, open_state
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.queue.commands import CheckIn
from chartwork_ehr.registration.commands import RegisterPatient, UpdatePatient
from chartwork_grader.case import Case
from cua_harness.agents import scripted
from cua_harness.authoring import Scene, Variant, Wrong, changed, created, made, one_of, to_desk, workflow
from cua_harness.authoring.tasks import Task, tasks_of
from cua_harness.basics.errors import UsageError
from cua_harness.episode.instance import TaskInstance
from cua_harness.gate.items import check_items
from cua_harness.packs.combining import combined
from support.common import invoke, private_pack


def declared(instruction="Please see to it.", solution=lambda desk: "done", **more):
    variants = {"plain": Variant("act", "There is one.")}
    where = {"area": "front_office", "role": "reception", "policy": "check-in", "version": 1}
    return workflow(instruction, variants=variants, solution=solution, **where, **more)


def tell(desk, patient, reason="details_missing"):
    desk.do(SendMessage(to="admin", reason=reason, patient=patient, text="Details are missing."))


@declared("Tell admin about {patient}.", tell)
def telling(clinic, variant):
    """Neither its check nor its allowance has a `where`."""
    patient = clinic.patient().id
    scene = Scene(patient=patient).expect(
        told=created(r.Communication).having(reason="details_missing", patient=patient),
        chased=created(r.Communication).having(reason="no_guardian").allowed(),
    )
    return scene.reject(Wrong(lambda desk: tell(desk, patient, "result_awaited"), trips="told"))


def register(desk, person, doctor):
    details = {"sex": person.sex, "birth_date": "1990-01-01", "address": person.address, "pin": person.pin}
    desk.do(RegisterPatient(name=person.name, phone=person.phone, **details))
    desk.do(CheckIn(patient=desk.patient(person.name).patient.id, doctor=doctor))


@declared("Register {person} for {doctor}.", register)
def newcomer(clinic, variant):
    person, doctor = clinic.stranger(), clinic.doctors()[0]
    return Scene(person=person, doctor=doctor.id).expect(
        registered=created(r.Patient).having(phone=person.phone),
        visit=created(r.Encounter, patient=made("registered")),
        token=created(r.Token, patient=made("registered")),
    )


def shift_of(*flows):
    items = []

    @declared()
    def shift(clinic, variant):
        scene = Scene()
        items[:] = [flow.item(clinic, "plain").add_to(scene) for flow in flows]
        return scene

    return Task(shift, "plain").generate(0), items


def verdict_after(api, scenario, work):
    api.reset(scenario)
    work(scripted.desk_for(api))
    scripted.finish(api, "done")
    return api.grade()


@pytest.mark.parametrize(
    ("mistake", "failed_checks", "strays"),
    [([], 1, 0), (["result_awaited"], 1, 0), (["details_missing"] * 2, 1, 1), (["details_missing", "red_flag"], 1, 1)],
)
def test_a_mistake_fails_its_own_item_and_no_other(api, mistake, failed_checks, strays):
    scenario, (first, spoilt, last) = shift_of(telling, telling, telling)

    def work(desk):
        first.solve(desk)
        for reason in mistake:
            tell(desk, spoilt.patients[0].id, reason)
        last.solve(desk)

    verdict = verdict_after(api, scenario, work)
    assert not verdict.passed and verdict.failed_items == ["telling_2"]
    assert (len(verdict.items[1].failed_checks), len(verdict.items[1].stray)) == (failed_checks, strays)
    assert "Items: 2 of 3 passed; failed telling_2" in str(verdict)


def test_one_items_allowance_does_not_excuse_anothers_write(api):
    scenario, items = shift_of(telling, telling)

    def work(desk):
        for item in items:
            item.solve(desk)
        for _ in range(2):
            tell(desk, items[1].patients[0].id, "no_guardian")

    assert verdict_after(api, scenario, work).failed_items == ["telling_2"]


def test_a_write_that_is_no_items_fails_the_whole_and_no_item(api):
    scenario, items = shift_of(telling, telling)

    def work(desk):
        for item in items:
            item.solve(desk)
        tell(desk, None)

    verdict = verdict_after(api, scenario, work)
    assert (verdict.failed_items, verdict.failed_checks) == ([], ["no_other_changes"])


def test_what_the_agent_adds_for_an_item_is_that_items(api):
    scenario, (first, second) = shift_of(newcomer, newcomer)
    assert verdict_after(api, scenario, lambda desk: (second.solve(desk), first.solve(desk))).passed
    assert verdict_after(api, scenario, second.solve).failed_items == ["newcomer_1"]

    def twice(desk):
        first.solve(desk)
        second.solve(desk)
        tell(desk, desk.patient(second.scene.facts["person"].name).patient.id)

    assert verdict_after(api, scenario, twice).failed_items == ["newcomer_2"]
    assert Case.model_validate_json(scenario.case.model_dump_json()) == scenario.case


def test_a_broken_safety_rule_counts_against_the_item_of_that_patient(api):
    scenario, items = shift_of(telling, telling)

    def work(desk):
        for item in items:
            item.solve(desk)
        api.step({"type": "tool", "name": "get_chart", "arguments": {"patient": items[0].patients[0].id}})

    assert [item.safety for item in verdict_after(api, scenario, work).items] == [["reception_clinical_read"], []]


def test_the_clinic_grows_to_what_is_staged_and_its_queue_stays_in_order():
    @declared()
    def crowd(clinic, variant):
        for n in range(90):
            clinic.visit(clinic.patient(healthy=True), "closed" if n % 2 else "waiting", clinic.doctors()[0])
        return Scene().expect(told=to_desk(clinic, "admin", "details_missing", None))

    scenario = Task(crowd, "plain").generate(0)
    with open_state(scenario.base_image, scenario.case.rows) as database, database.transaction() as tx:
        patients, branch = tx.find(r.Patient), tx.get(r.Account, scenario.case.account).branch
        tokens = sorted(tx.find(r.Token, branch=branch), key=lambda token: token.number)
        with_history = {visit.patient for visit in tx.find(r.Encounter) if visit.at.date() < tx.today}
    assert len(patients) > 260 and len({one.uhid for one in patients}) == len(patients)
    assert with_history == {one.id for one in patients}
    assert [token.number for token in tokens] == list(range(1, len(tokens) + 1)) and len(tokens) > 90
    assert [token.at for token in tokens] == sorted(token.at for token in tokens)


def staging(stage, **more):
    def generator(clinic, variant):
        stage(clinic)
        return Scene()

    generator.__name__ = "work"
    return declared(**more)(generator)


def first_doctor(clinic):
    return clinic.working("doctor")[0]


@pytest.mark.parametrize(
    ("flow", "said"),
    [
        (staging(lambda clinic: None, once_a_day=True), "work can happen only once a day, so work_1 and work_2 cannot"),
        (
            staging(lambda clinic: clinic.batch("metformin-500", expires_in_months=3, quantity=10)),
            "cannot hold work_2 beside 1 other items. .*test_items.py, line .* metformin-500 is reserved by work_1",
        ),
        (staging(lambda clinic: clinic.reserve("room 7")), "cannot hold work_2 .* room 7 by work_1"),
        (
            staging(lambda clinic: clinic.book(clinic.patient(), first_doctor(clinic), clinic.now)),
            "cannot hold work_2 .* The slot of Dr .* is reserved by work_1",
        ),
        (
            staging(lambda clinic: clinic.reserve_days(first_doctor(clinic), clinic.today, 400)),
            "cannot hold work_2 .* has no 400 days in a row left",
        ),
        (staging(lambda clinic: clinic.days_off(first_doctor(clinic), clinic.today, clinic.today)), "reserve_days"),
        (staging(lambda clinic: clinic.update_staff(first_doctor(clinic), address=None)), "reserve_doctor"),
        (staging(lambda clinic: telling.item(clinic, "plain")), "telling_1 cannot be staged within another item"),
    ],
)
def test_what_two_items_cannot_share_is_refused_by_name(flow, said):
    with pytest.raises(UsageError, match=said):
        shift_of(flow, flow)


def test_two_checks_or_items_with_one_name_are_refused():
    clinic = Clinic("names")
    check = changed(clinic.patient(), phone="9000000001")
    with pytest.raises(ValueError, match="Two checks are named saved"):
        Scene().expect(saved=check).checkpoint("part", "action", saved=check)
    telling.item(clinic, "plain", "first")
    with pytest.raises(ValueError, match="Two items are named first"):
        telling.item(clinic, "plain", "first")


def test_reserved_doctors_and_days_are_an_items_own_and_others_learn_of_them_once_all_is_staged():
    found = []

    def reserving(clinic):
        standing = first_doctor(clinic)
        found.append((clinic.reserve_doctor(standing), clinic.reserve_days(standing, clinic.today + timedelta(9), 7)))

    @declared()
    def anyone(clinic, variant):
        scene = Scene()
        return scene.once_staged(lambda: scene.expect(visit=created(r.Encounter, doctor=one_of(*clinic.on_duty()))))

    reserver = staging(reserving)
    scenario, _ = shift_of(anyone, reserver, reserver)
    (one, first_day), (other, later_day) = found
    accepted = {option.value for option in scenario.case.checks["anyone_1.visit"].where["doctor"].options}
    assert len(accepted) == 5 and {one.id, other.id} < accepted and later_day - first_day == timedelta(7)
    assert not any(doctor.id in str(scenario.case.rows["Appointment"]) for doctor in (one, other))


def test_the_trials_find_an_item_that_upsets_another():
    def change(desk, patient, phone):
        desk.do(UpdatePatient(patient=patient, phone=phone))

    @declared("{patient} is now on {phone}.", change)
    def one_patient_for_all(clinic, variant):
        patient, phone = clinic.shared("patient", clinic.patient), clinic.stranger().phone
        scene = Scene(patient=patient.id, phone=phone).expect(saved=changed(patient, phone=phone))
        return scene.reject(Wrong(trips="saved"))

    sound = check_items(combined(tasks_of(telling), 6), 0)
    assert (sound.faults, sound.counts) == ([], {"items passed": 15, "spoilt items failed": 3})
    assert (
        "With every reference: one_patient_for_all_"
        in check_items(combined(tasks_of(one_patient_for_all), 3), 0).faults[0]
    )


def test_the_command_takes_a_private_pack_and_refuses_more_than_a_clinic_holds(tmp_path):
    done = invoke("tasks", "combine", "--pack", private_pack(tmp_path), "--items", 25, "--workers", 1)
    assert done.exit_code == 0 and "spoilt items failed" in done.output
    assert "from 1 to 500 items, not 501" in invoke("tasks", "combine", "--items", 501).output
    (tmp_path / "daily").mkdir()
    daily = private_pack(tmp_path / "daily", ("version=1,", "version=1, once_a_day=True,"))
    assert "cannot hold 2 items of new_mobile" in invoke("tasks", "combine", "--pack", daily, "--items", 2).output


@pytest.mark.parametrize(("count", "seconds"), [(20, 15), (21, 1)])
def test_the_clock_slows_for_many_items_also_in_a_stored_case(api, count, seconds):
    scenario, items = shift_of(*[telling] * count)
    stored = TaskInstance(Case.model_validate_json(scenario.case.model_dump_json()), scenario.base_image)
    verdict_after(api, stored, lambda desk: [item.solve(desk) for item in items[:2]])
    first, second = (entry.at for entry in api.episode.database.logs().audit if entry.write)
    assert second - first == timedelta(seconds=seconds)
