"""The doctors' diaries: the background's bookings, which a scene can displace, and what the scene has staged."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from random import Random

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.generate.chronicle import Chronicle
from chartwork_ehr.generate.staffing import BRANCHES, PAEDIATRICS
from chartwork_ehr.generate.today.moment import Moment
from chartwork_ehr.generate.today.reservations import ClinicFull, Reservations
from chartwork_ehr.scheduling.diary import away, slots
from chartwork_ehr.scheduling.records import SLOT
from chartwork_ehr.words import show

_FURTHEST_DAYS = 365


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


class Diary:
    def __init__(self, chronicle: Chronicle, moment: Moment, reservations: Reservations) -> None:
        self._chronicle, self._staff = chronicle, chronicle.staff
        self._moment, self._reservations = moment, reservations
        self.planned: dict[tuple[str, datetime], str] = {}
        """The background patient who has each slot, by doctor and time."""
        self._booked: dict[tuple[str, datetime], str] = {}
        self._leaves: dict[str, list[r.Leave]] = defaultdict(list)

    def plan(self, adults: list[str], children: list[str]) -> None:
        random, today = self._chronicle.draw("diaries"), self._moment.today
        for branch in sorted(BRANCHES, key=lambda branch: branch != self._moment.branch):
            for doctor in self._staff.working("doctor", branch):
                ahead = [slot for n in range(1, 8) for slot in self.slots(doctor, today + timedelta(days=n))]
                rest_of_today = self.slots(doctor, today)
                due_today = min(len(rest_of_today), 4 if branch == self._moment.branch else 1)
                pool = children if doctor.speciality == PAEDIATRICS else adults
                for slot in random.sample(rest_of_today, due_today) + random.sample(ahead, 4):
                    if pool:
                        self.planned[doctor.id, slot] = pool.pop()

    def plan_leave(self, random: Random) -> list[tuple[r.Practitioner, list[date]]]:
        """The doctor of each branch whom the background gives leave in the coming weeks, and the days."""
        plan = []
        for branch in BRANCHES:
            first = self._moment.today + timedelta(days=random.randint(16, 40))
            doctor = random.choice(self._staff.working("doctor", branch))
            days = _days(first, first + timedelta(days=2))
            if not self.is_held(doctor.id, days[0], days[-1]):
                plan.append((doctor, days))
        return plan

    def forget(self, patient: str) -> None:
        """Drops the background's bookings for someone whom a scene has taken."""
        self.planned = {slot: other for slot, other in self.planned.items() if other != patient}

    def all_slots(self, doctor: r.Practitioner, day: date) -> list[datetime]:
        return slots(self._staff.shifts_of(doctor.id), day)

    def slots(self, doctor: r.Practitioner, day: date) -> list[datetime]:
        return [slot for slot in self.all_slots(doctor, day) if slot > self._moment.now]

    def can_book(self, doctor: r.Practitioner, slot: datetime) -> bool:
        if self._reservations.is_anothers(f"{doctor.id} {slot.date()}"):
            return False
        return (doctor.id, slot) not in self._booked

    def is_free(self, doctor: r.Practitioner, slot: datetime) -> bool:
        return (doctor.id, slot) not in self.planned and self.can_book(doctor, slot)

    def engaged_at(self, slot: datetime) -> set[str]:
        """The patients who have a booking at that time with any doctor, or will have."""
        return {patient for (_, other), patient in (self.planned | self._booked).items() if other == slot}

    def is_away(self, doctor: str, moment: datetime) -> bool:
        return away(self._leaves[doctor], moment)

    def is_on_duty(self, doctor: r.Practitioner) -> bool:
        now = self._moment.now
        rostered = any(slot <= now < slot + SLOT for slot in self.all_slots(doctor, now.date()))
        return rostered and not self.is_away(doctor.id, now)

    def first_unreserved(self, doctors: Sequence[r.Practitioner], earliest: date, count: int) -> date:
        first = day = earliest
        while (day - first).days < count:
            is_taken = any(self._reservations.is_anothers(f"{doctor.id} {day}") for doctor in doctors)
            day += timedelta(days=1)
            if is_taken:
                first = day
        return first

    def reserve_days(self, doctor: r.Practitioner, earliest: date, count: int) -> date:
        first = self.first_unreserved([doctor], earliest, count)
        if (first - self._moment.today).days > _FURTHEST_DAYS:
            raise ClinicFull(f"{doctor.name} has no {count} days in a row left in the next {_FURTHEST_DAYS}.")
        for n in range(count):
            self._reservations.take(f"{doctor.id} {first + timedelta(days=n)}")
        return first

    def is_held(self, doctor: str, first: date, last: date) -> bool:
        """Whether an item has reserved any of those days of the doctor's."""
        return any(self._reservations.is_held(f"{doctor} {day}") for day in _days(first, last))

    def _require_own(self, doctor: r.Practitioner, days: list[date]) -> None:
        """An item may rely on a diary, or change it for others, only where it has reserved it."""
        if self._reservations.is_mine(doctor.id):
            return
        for day in days:
            if not self._reservations.is_mine(f"{doctor.id} {day}"):
                raise ValueError(
                    f"Other work shares the diary of {doctor.name} on {show(day)}. "
                    "Use `clinic.reserve_days` or `clinic.reserve_doctor` first."
                )

    def book(self, patient: str, doctor: r.Practitioner, slot: datetime, **values: object) -> r.Appointment:
        if values.get("status") != "cancelled":
            for key in (f"{doctor.id} {slot.date()}", f"{doctor.id} {slot}"):
                self._reservations.require_free(key, f"The slot of {doctor.name} on {show(slot)}")
            self._reservations.take(f"{doctor.id} {slot}")
            self.planned.pop((doctor.id, slot), None)
            self._booked[doctor.id, slot] = patient
        return self._write(patient, doctor.id, slot, **values)

    def _write(self, patient: str, doctor: str, slot: datetime, **values: object) -> r.Appointment:
        who = {"patient": patient, "doctor": doctor, "branch": self._staff.accounts[doctor].branch}
        return self._chronicle.add(r.Appointment, patient, **who, at=slot, **values)

    def book_planned(self) -> None:
        for (doctor, slot), patient in sorted(self.planned.items()):
            if not self.is_away(doctor, slot):
                self._write(patient, doctor, slot)

    def vacate(self, doctor: r.Practitioner, slot: datetime) -> None:
        self._require_own(doctor, [slot.date()])
        self.planned.pop((doctor.id, slot), None)

    def crowd(self, doctor: r.Practitioner, slots: list[datetime], adults: list[str]) -> None:
        self._require_own(doctor, [slot.date() for slot in slots])
        theirs = {patient for (other, _), patient in self.planned.items() if other == doctor.id}
        for slot in slots:
            if self.is_free(doctor, slot):
                engaged = self.engaged_at(slot)
                free = [id for id in adults if id not in engaged]
                patient = self._chronicle.draw("crowd", slot).choice([id for id in free if id not in theirs] or free)
                self.planned[doctor.id, slot] = patient
                theirs.add(patient)

    def days_off(self, doctor: r.Practitioner, first: date, last: date) -> r.Leave:
        return self.leave(doctor, at(first, time(0)), at(last, time(23, 59)))

    def leave(self, doctor: r.Practitioner, start: datetime, end: datetime) -> r.Leave:
        self._require_own(doctor, _days(start.date(), end.date()))
        leave = self._chronicle.add(r.Leave, doctor.id, doctor=doctor.id, start=start, end=end)
        self._leaves[doctor.id].append(leave)
        return leave
