"""A clinic on its scenario day: all that a scene can use to stage itself."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any, NamedTuple, TypeVar, cast

from chartwork_ehr import records as r
from chartwork_ehr.clock import age
from chartwork_ehr.generate import supplies
from chartwork_ehr.generate.base import SCENARIO_DATES, Base, base_for
from chartwork_ehr.generate.chronicle import Later, R, minutes
from chartwork_ehr.generate.history import working_day
from chartwork_ehr.generate.names import Household
from chartwork_ehr.generate.problems import Course, Problem
from chartwork_ehr.generate.profiles import Profile
from chartwork_ehr.generate.staffing import BRANCHES, GENERAL
from chartwork_ehr.generate.today.background import fill_in
from chartwork_ehr.generate.today.day import Day
from chartwork_ehr.generate.today.queue import Room, Stage, Visit
from chartwork_ehr.generate.today.stock import Lot
from chartwork_ehr.lab.catalogue import Finding
from chartwork_ehr.registration.records import RecordedSex
from chartwork_ehr.roles import Role
from chartwork_ehr.staff.records import Speciality
from chartwork_ehr.storage.database import Database, Rows
from chartwork_ehr.storage.records import Settings

T = TypeVar("T")


class Stranger(NamedTuple):
    """Someone who is not on file."""

    name: str
    sex: RecordedSex
    phone: str
    address: str
    pin: str

    @property
    def surname(self) -> str:
        """The last word of their name."""
        return self.name.split()[-1]


class Clinic:
    """Stages a scene. Whatever the scene leaves of the day is filled in afterwards, as the background.

    A patient is given out once, and the background leaves them alone. They come from the base clinic, so that neither
    id nor history sets them apart, and more are put on file when those run out.

    Attributes:
        random: The scene's generator. Draw everything before branching on a variant, so that twins share a cast.
        me: The member of staff whom the agent works as.
        branch: The id of their branch.
        other_branches: The ids of the other two.
        today: The scenario's date.
    """

    def __init__(
        self,
        seed: str,
        role: Role = "reception",
        today: date | None = None,
        base: Base | None = None,
        room: Room | None = None,
    ) -> None:
        self.base = base or base_for(today or Random(seed).choice(SCENARIO_DATES))
        self._day = day = Day(seed, self.base, room or {})
        self._chronicle, self._charts = day.chronicle, day.charts
        self.today, self.branch = day.moment.today, day.moment.branch
        self.other_branches = [branch for branch in BRANCHES if branch != self.branch]
        self.random = self.draw("scene")
        self.me = self.random.choice(self.working(role, self.branch, GENERAL if role == "doctor" else None))

    # Time and chance

    @property
    def now(self) -> datetime:
        """When the episode starts, between 11:00 and noon."""
        return self._day.moment.now

    def move_clock_past_a_slot(self) -> None:
        """Puts the clock on to 3 to 9 minutes past a slot, so that no episode outlasts that slot's grace."""
        past = self.now.minute % 20
        if not 3 <= past <= 9:
            self._day.moment.now += minutes((3 - past) % 20)
            self.change(self.get(Settings, "clinic"), starts_at=self.now)

    def draw(self, *key: object) -> Random:
        """A generator of its own for that key, for a draw that only some variants make."""
        if self.is_shared:
            return self._chronicle.draw(self._day.reservations.holder, *key)
        return self._chronicle.draw(*key)

    def unused(self, draw: Callable[[], str]) -> str:
        """Calls `draw` until it gives a number that no other call gives, the background's included."""
        return self._chronicle.unused(draw)

    # Any record

    def add(self, kind: type[R], owner: str, /, **values: Any) -> R:
        """Adds a record. Its id follows from `owner`, such as the patient's id, so that it shifts no other's."""
        return self._chronicle.add(kind, owner, **values)

    def change(self, record: R, /, **values: object) -> R:
        """Changes those fields of a staged record, and gives it as it now is."""
        return self._chronicle.change(record, **values)

    def get(self, kind: type[R], id: str) -> R:
        """A patient, or a staged record, as it now is."""
        return self._chronicle.get(kind, id)

    def find(self, kind: type[R], id: str) -> R | None:
        """As `get`, but None for a record that is not there or only in the base clinic's history."""
        return self._chronicle.find(kind, id)

    def all(self, kind: type[R]) -> list[R]:
        """Every staged record of that kind. The base clinic's history and the background are not among them."""
        return self._chronicle.all(kind)

    def later(self) -> AbstractContextManager[Later]:
        """What is staged within is left out of the start, and gathered for `Scene.event`."""
        return self._chronicle.later()

    # Patients

    def _given(self, patient: str) -> r.Patient:
        self._day.reservations.take(patient)
        return self.get(r.Patient, patient)

    def patient(
        self, *, sex: str | None = None, healthy: bool = False, suits: Callable[[Profile], bool] | None = None
    ) -> r.Patient:
        """An adult with nothing booked and no recent visit. A healthy one has no allergy or long-term illness.

        `suits` is any further test that their profile must pass.
        """

        def fits(one: Profile) -> bool:
            if suits and not suits(one):
                return False
            return sex in (None, one.sex) and (self.is_healthy(one.id) or not healthy)

        return self._given(self._day.people.take_idle(fits))

    def patient_who(self, suits: Callable[[Profile], bool]) -> r.Patient:
        """Anyone of any age whose profile suits."""
        people = self._day.people
        return self._one_of(people.idle + people.background, suits)

    def patient_aged(self, youngest: int, oldest: int, sex: str | None = None) -> r.Patient:
        """Someone of that many years, both included."""
        queued = self._day.queue.patients()

        def suits(one: Profile) -> bool:
            return sex in (None, one.sex) and youngest <= age(one.born, self.today) <= oldest

        return self._one_of([id for id in self._day.people.background if id not in queued], suits)

    def _one_of(self, candidates: list[str], suits: Callable[[Profile], bool]) -> r.Patient:
        people = self._day.people
        # Another item may be relying on the bookings of the background's patients.
        found = [] if self._day.reservations.is_in_use else [id for id in candidates if suits(people.profiles[id])]
        if not found:
            return self._given(people.add(suits))
        patient = self.random.choice(found)
        self._day.take_patient(patient)
        return self._given(patient)

    def namesake(self, of: r.Patient | Stranger, *, healthy: bool = False) -> r.Patient:
        """Another patient with the same name and sex, but their own household and date of birth."""
        other = self.patient(sex=of.sex, healthy=healthy)
        if isinstance(of, r.Patient) and (other.birth_date == of.birth_date or other.address == of.address):
            return self.namesake(of, healthy=healthy)
        return self.change(other, name=of.name)

    def stranger(self, *, sex: RecordedSex | None = None, surname: str | None = None) -> Stranger:
        """Someone who is not on file, with a name and a mobile that nobody else has."""
        sex = sex or self.random.choice(("female", "male"))
        home = self.new_home()
        return Stranger(self.new_name(sex, surname), sex, home.phone, home.address, home.pin)

    def new_home(self) -> Household:
        """A `surname`, `address` and `pin`, with a `phone` that nobody else has."""
        home = self._day.people.names.household(self.random)
        self._day.reservations.take(home.phone)
        return home

    def new_name(self, sex: str, surname: str | None = None) -> str:
        """One that sounds like nobody else's."""
        return self._day.people.names.name(self.random, sex, surname)

    def profile(self, patient: str) -> Profile:
        """What the history of the patient with that id was made from."""
        return self._day.people.profiles[patient]

    def is_healthy(self, patient: str) -> bool:
        """Whether the patient with that id is 20 to 64, with no allergy or long-term illness."""
        return self._day.people.is_healthy(patient)

    def bystanders(self) -> list[Profile]:
        """The patients who are left to the background, for a scene that needs filler of its own."""
        return [self.profile(id) for id in self._day.people.background]

    # Staff

    def doctors(self, branch: str | None = None) -> list[r.Practitioner]:
        """The three general physicians of a branch, this one by default, in random order, less the user."""
        found = [one for one in self.working("doctor", branch, GENERAL) if one.id != self.me.id]
        return self.random.sample(found, len(found))

    def colleague(self, role: Role, branch: str | None = None) -> r.Practitioner:
        """Someone other than the user in that role, at this branch by default."""
        return self.random.choice([one for one in self.working(role, branch) if one != self.me])

    def working(
        self, role: Role, branch: str | None = None, speciality: Speciality | None = None
    ) -> list[r.Practitioner]:
        """The active staff in that role, at this branch by default, less any who are set apart."""
        return self._day.staff.working(role, branch or self.branch, speciality)

    def staff(self) -> list[r.Practitioner]:
        """Everyone who has an account, at any branch, active or not."""
        return list(self._day.staff.people.values())

    def on_duty(self, speciality: Speciality = GENERAL, branch: str | None = None) -> list[r.Practitioner]:
        """Every such doctor who is in now, with those set apart. An item asks within `Scene.once_staged`."""
        doctors = self._day.staff.everyone("doctor", branch or self.branch, speciality)
        return [one for one in doctors if self._day.diary.is_on_duty(one)]

    def practitioner(self, id: str) -> r.Practitioner:
        """The member of staff with that id."""
        return self._day.staff.people[id]

    def account(self, id: str) -> r.Account:
        """The account of the member of staff with that id, which holds their role and branch."""
        return self._day.staff.accounts[id]

    def shifts(self, doctor: r.Practitioner) -> list[r.Shift]:
        """Their weekly roster."""
        return self._day.staff.shifts_of(doctor.id)

    def employee(self, name: str, phone: str, role: Role, branch: str, *, active: bool = True) -> r.Practitioner:
        """A new member of staff. One whom an item adds is set apart."""
        return self._day.hiring.employ(name, phone, role, branch, active=active)

    def update_staff(self, person: r.Practitioner, **values: object) -> r.Practitioner:
        """Changes those fields of a member of staff, and gives them as they now are."""
        return self._day.hiring.update(person, **values)

    def add_shift(self, doctor: r.Practitioner, weekday: int, start: time, end: time, room: int) -> r.Shift:
        """A weekly session. Monday is 0."""
        return self._day.hiring.add_shift(doctor, weekday, start, end, room)

    def set_apart(self, person: r.Practitioner) -> None:
        """The background gives them no work, and `doctors`, `colleague` and `working` leave them out."""
        self._day.staff.apart.add(person.id)

    # The queue

    def visit(
        self, patient: r.Patient, stage: Stage, doctor: r.Practitioner, booking: r.Appointment | None = None
    ) -> Visit:
        """Gives the patient one of today's tokens here, at a random place among those at that stage.

        Of those with no `booking`, two in five are given one.
        """
        queue = self._day.queue
        place = queue.take(stage)
        booking = booking or queue.chance_booking(self._day.diary, patient.id, place, doctor)
        return queue.arrive(patient.id, place, doctor, booking)

    def unbooked_visit(
        self, patient: r.Patient, stage: Stage, doctor: r.Practitioner, *, after: datetime | None = None
    ) -> Visit:
        """As `visit`, but never tied to a booking, and at the doctor's own branch."""
        place = self._day.queue.take(stage, self.account(doctor.id).branch, after)
        return self._day.queue.arrive(patient.id, place, doctor, None)

    def walk_in(self, patient: r.Patient, doctor: r.Practitioner) -> Visit:
        """An arrival within `later`. Its token takes whichever number is due when it is written."""
        return self._day.queue.walk_in(patient.id, doctor)

    def requeue(self, visit: Visit) -> r.Token:
        """A second token, now waiting, for someone who missed their call."""
        return self._day.queue.requeue(visit)

    def close(self, visit: r.Encounter, token: r.Token) -> None:
        """Ends a visit, its token and any booking."""
        self._day.queue.close(visit, token)

    def places_left(self, stage: Stage, branch: str | None = None, *, after: datetime | None = None) -> int:
        """How many tokens at that stage the background would still fill. The queue grows if more are taken."""
        return len(self._day.queue.left(stage, branch, after))

    def lay_out_queue(self, *, waiting: int, missed: int, consulting: bool = True) -> None:
        """Leaves the branch with just those places in its queue, all of which the scene must then take."""
        self._day.queue.lay_out(waiting=waiting, missed=missed, consulting=consulting)

    # Diaries

    def slots(self, doctor: r.Practitioner, day: date) -> list[datetime]:
        """The doctor's slots that day which are still to come, free or not."""
        return self._day.diary.slots(doctor, day)

    def past_slots(self, doctor: r.Practitioner) -> list[datetime]:
        """The doctor's slots today which have begun."""
        return [slot for slot in self._day.diary.all_slots(doctor, self.today) if slot < self.now]

    def is_free(self, doctor: r.Practitioner, slot: datetime) -> bool:
        """Whether nobody has that slot, and no other item has reserved its day."""
        return self._day.diary.is_free(doctor, slot)

    def can_book(self, doctor: r.Practitioner, slot: datetime) -> bool:
        """As `is_free`, but true as well of a slot that only a background patient has, which `book` would take."""
        return self._day.diary.can_book(doctor, slot)

    def is_away(self, doctor: str, moment: datetime) -> bool:
        """Whether staged leave covers that moment for the doctor with that id."""
        return self._day.diary.is_away(doctor, moment)

    def book(self, patient: r.Patient, doctor: r.Practitioner, slot: datetime, **values: object) -> r.Appointment:
        """Takes the slot from any background patient who had it, unless the booking is a cancelled one."""
        return self._day.diary.book(patient.id, doctor, slot, **values)

    def vacate(self, doctor: r.Practitioner, slot: datetime) -> None:
        """Takes the slot from any background patient who had it, and leaves it free."""
        self._day.diary.vacate(doctor, slot)

    def crowd(self, doctor: r.Practitioner, slots: list[datetime]) -> None:
        """Has background patients book those slots."""
        self._day.diary.crowd(doctor, slots, self._day.people.background_adults())

    def leave(self, doctor: r.Practitioner, start: datetime, end: datetime) -> r.Leave:
        """Approved leave. The background books nobody within it."""
        return self._day.diary.leave(doctor, start, end)

    def days_off(self, doctor: r.Practitioner, first: date, last: date) -> r.Leave:
        """Leave for whole days, both included."""
        return self._day.diary.days_off(doctor, first, last)

    def planned_days_off(self, doctor: r.Practitioner) -> list[date]:
        """The leave that the background will give the doctor in the coming weeks."""
        plan = self._day.diary.plan_leave(self._chronicle.draw("fill"))
        return [day for other, days in plan if other.id == doctor.id for day in days]

    # The chart

    def earlier_visit(self, patient: r.Patient, doctor: r.Practitioner, days_ago: int) -> r.Encounter:
        """A finished visit at the doctor's branch, with nothing in it yet. A Sunday becomes the Saturday before."""
        day = working_day(self.today - timedelta(days=days_ago))
        return self.past_visit(patient.id, self.account(doctor.id).branch, day, doctor)

    def past_visit(self, patient: str, branch: str, day: date, doctor: r.Practitioner | None = None) -> r.Encounter:
        """A finished visit of the patient with that id, on just that day and at any branch."""
        return self._charts.past_visit(patient, branch, day, doctor)

    def consult(self, visit: r.Encounter, problem: Problem, *, coded: bool = True) -> None:
        """Vitals, a note and, if `coded`, the diagnosis. `catalogues.PROBLEMS` has problems by ICD-10 code."""
        self._charts.consult(visit, problem, coded=coded)

    def vitals(self, visit: r.Encounter, problem: Problem, **given: float | None) -> None:
        """Readings that fit the problem. One that is `given` replaces the drawn one, and None leaves it out."""
        self._charts.vitals(visit, problem, **given)

    def note(self, visit: r.Encounter, text: str, after: float = 12) -> r.DocumentReference:
        """A note that the visit's doctor signed so many minutes `after` the arrival."""
        return self._charts.note(visit, text, after)

    def diagnose(self, visit: r.Encounter, code: str) -> r.Condition:
        """The visit's diagnosis, by ICD-10 code."""
        return self._charts.diagnose(visit, code)

    def list_problem(self, patient: str, code: str, since: datetime, doctor: str) -> r.Condition:
        """An active entry on the problem list. The patient and the doctor are ids."""
        return self._charts.list_problem(patient, code, since, doctor)

    def opened_chart(self, visit: r.Encounter) -> r.EarlierAccess:
        """The line of the access log for the doctor's opening of the chart at that visit."""
        return self._charts.opened_chart(visit)

    def treatment(self, visit: r.Encounter, problem: Problem) -> list[Course]:
        """Usual courses for the problem that the patient's allergy allows. It prescribes nothing."""
        return self._charts.treatment(visit, problem)

    def prescribe(self, visit: r.Encounter, course: Course) -> r.MedicationRequest:
        """An active prescription by the visit's doctor."""
        return self._charts.prescribe(visit, course)

    def message(
        self, sender: r.Practitioner, to: Role | r.Practitioner, text: str, sent: datetime, **about: object
    ) -> r.Communication:
        """A message to a desk or a person. `about` may give the `reason`, the `patient`'s id and a desk's `branch`."""
        return self._charts.message(sender, to, text, sent, **about)

    # The lab

    def order_test(self, visit: r.Encounter, test: str) -> r.ServiceRequest:
        """An order by the visit's doctor. `catalogues.TESTS` has the codes."""
        return self._charts.order_test(visit, test)

    def collect(self, order: r.ServiceRequest) -> r.Specimen:
        """The order's specimen, in the right tube."""
        return self._charts.collect(order)

    def measure(self, order: r.ServiceRequest, problem: Problem, run: int = 1) -> dict[str, float]:
        """Results that fit the problem and each other, by analyte and in its usual unit. It writes nothing."""
        return self._charts.measure(order, problem, run)

    def printout(
        self,
        order: r.ServiceRequest,
        values: dict[str, float],
        *,
        units: dict[str, str] | None = None,
        label: r.Patient | None = None,
        comment: str | None = None,
        after: int = 18,
    ) -> r.AnalyserRun:
        """The analyser's printout of those values, in the `units` that it is set to, so many minutes `after` the order.

        It has the `label` of the order's patient by default.
        """
        return self._charts.printout(order, values, units=units, label=label, comment=comment, after=after)

    def release(self, order: r.ServiceRequest, values: Mapping[str, float | Finding]) -> r.DiagnosticReport:
        """The results and their final report, which no doctor has reviewed yet."""
        return self._charts.release(order, values)

    # Stock

    def batch(self, medicine: str, *, expires_in_months: int, quantity: int) -> r.Batch:
        """Shelves a batch at this branch, which then has no batches of that medicine but the scene's."""
        self.lay_out_shelf(medicine)
        return self.stock(medicine, self.branch, expires_in_months, quantity)

    def lay_out_shelf(self, *medicines: str) -> None:
        """The background stocks none of those at this branch, so there is only what the scene shelves.

        Nor does it order any. It sets no reorder level for any medicine.
        """
        for medicine in medicines:
            self._day.stock.lay_out(medicine)

    def is_laid_out(self, medicine: str) -> bool:
        """Whether the medicine's shelf at this branch has been taken from the background."""
        return medicine in self._day.stock.laid_out

    def planned_shelves(self) -> dict[str, list[Lot]]:
        """What the background would shelve at this branch, by medicine in alphabetical order."""
        plan = self._day.stock.plan()
        return {code: lots for (branch, code), lots in sorted(plan.items()) if branch == self.branch}

    def stock(self, medicine: str, branch: str, expires_in_months: int, quantity: int) -> r.Batch:
        """A batch at any branch, beside those of the background."""
        return self._day.stock.shelve(medicine, branch, expires_in_months, quantity)

    def receive(self, medicine: str, branch: str, expiry: date, quantity: int, on: date) -> r.Batch:
        """As `stock`, with the very days of its expiry and delivery."""
        return supplies.receive(self._chronicle, medicine, branch, expiry, quantity, on)

    def supply(self, order: r.MedicationRequest, batch: r.Batch) -> r.MedicationDispense:
        """Hands over one whole supply, with any line in the H1 register. The last completes the prescription."""
        return supplies.supply(self._chronicle, order, batch)

    # Sharing the clinic with other items

    @property
    def is_shared(self) -> bool:
        """Whether this is being staged as one item among others."""
        return self._day.reservations.holder is not None

    def reserve(self, *options: str) -> str:
        """Holds the first of those that no other item holds, such as a medicine's code, and gives it.

        A stray write that names it counts against this item.
        """
        return self._day.reservations.reserve(options)

    def is_reserved(self, key: str) -> bool:
        """Whether another item holds it."""
        return self._day.reservations.is_anothers(key)

    def reserve_doctor(self, doctor: r.Practitioner) -> r.Practitioner:
        """A doctor whose details, duty and whole diary the scene may change and rely on.

        That is `doctor`, unless the clinic is shared. Then it is a new one with the same branch, speciality and roster.
        """
        if self._day.reservations.is_mine(doctor.id):
            return doctor
        return self._day.hiring.employ_like(doctor)

    def first_unreserved(self, doctors: list[r.Practitioner], earliest: date, count: int) -> date:
        """The first of so many days in a row that no other item holds in any of those diaries. It reserves nothing."""
        return self._day.diary.first_unreserved(doctors, earliest, count)

    def reserve_colleague(self, person: r.Practitioner) -> r.Practitioner:
        """Someone, not a doctor, whose account and whose messages about no patient concern this scene alone.

        That is `person`, unless another item has them. Then it is another with that role and branch, new if need be.
        """
        return self._day.hiring.reserve_like(person)

    def reserve_together(self, options: Mapping[T, Sequence[str]]) -> T:
        """Holds all the keys of the first option of which no other item holds any, and gives that option."""
        return self._day.reservations.reserve_together(options)

    def reserve_days(self, doctor: r.Practitioner, earliest: date, count: int) -> date:
        """Holds so many days in a row of the doctor's diary, and gives the first: `earliest`, unless others hold it."""
        return self._day.diary.reserve_days(doctor, earliest, count)

    def shared(self, name: str, stage: Callable[[], T]) -> T:
        """What `stage` gave when it was first called under that name, for a thing that several items use alike."""
        things = self._day.shared
        if name not in things:
            with self._day.holding(f"the shared {name}" if self.is_shared else None):
                things[name] = stage()
        return cast(T, things[name])

    def finish(self, *, fully_stocked: bool = False) -> Rows:
        """Fills in the rest of the day, and gives the rows that with the base are the starting state."""
        fill_in(self._day, fully_stocked=fully_stocked)
        return self._chronicle.rows()


def parts_of(clinic: Clinic) -> Day:
    """For the generator's own modules and the harness. A task has no use for it."""
    return clinic._day


@contextmanager
def staging_item(clinic: Clinic, name: str, step: str) -> Iterator[None]:
    """What is staged within belongs to that item, which has draws of its own for each `step`."""
    day, random = parts_of(clinic), clinic.random
    with day.holding(name):
        clinic.random = clinic.draw(step)
        try:
            yield
        finally:
            clinic.random = random


def open_state(base_image: bytes, rows: Rows) -> Database:
    database = Database.from_image(base_image)
    database.load(rows)
    return database
