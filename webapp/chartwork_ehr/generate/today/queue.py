"""Today's tokens, as a plan of places that a scene can take before the background fills the rest."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time
from typing import Literal, NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.clock import at
from chartwork_ehr.generate.chronicle import Chronicle, minutes
from chartwork_ehr.generate.staffing import BRANCHES
from chartwork_ehr.generate.today.diary import Diary
from chartwork_ehr.generate.today.moment import Moment

Stage = Literal["closed", "open", "missed", "waiting"]
"""Where a visit stands: over, with the doctor, called in vain, or still in the queue."""
Room = Mapping[Stage, int]
"""Places in the branch's queue beyond an ordinary day's."""
_WAITING: Stage = "waiting"
_LATER_STAGES: dict[Stage, int] = {"closed": 8, "open": 5, "missed": 3}
# Of the visit, the token and the appointment.
_STATUSES = {
    "closed": ("finished", "done", "fulfilled"),
    "open": ("in-progress", "in_consultation", "arrived"),
    "missed": ("arrived", "missed", "arrived"),
    "waiting": ("arrived", "waiting", "arrived"),
}


@dataclass
class Place:
    """A token that has been issued today, and the background patient who holds it unless a scene takes it."""

    branch: str
    number: int
    at: datetime
    stage: Stage
    patient: str | None = None


class Visit(NamedTuple):
    """One of today's visits, as its `encounter` and its `token`."""

    encounter: r.Encounter
    token: r.Token


class Queue:
    def __init__(self, chronicle: Chronicle, moment: Moment, background: list[str], room: Room) -> None:
        self._chronicle, self._moment = chronicle, moment
        self.places = self._plan(room)
        for place, patient in zip(self.places[: len(self.places) - sum(room.values())], background, strict=False):
            place.patient = patient
        self._last_number = {place.branch: place.number for place in self.places}
        self.shortfall = Counter[Stage]()
        """The places that were taken although the plan had none left. Their numbers are out of order."""

    def _plan(self, room: Room) -> list[Place]:
        random, places = self._chronicle.draw("queues"), []
        for branch in BRANCHES:
            seen: list[Stage] = ["closed"] * random.randint(2, 4)
            waiting = 2
            if branch == self._moment.branch:
                later = [stage for stage, count in _LATER_STAGES.items() for _ in range(count + room.get(stage, 0))]
                seen += random.sample(later, len(later))
                waiting = random.randint(7, 11) + room.get("waiting", 0)
            opening, cutoff = at(self._moment.today, time(9)), self._moment.now - minutes(45)
            times = [opening + (cutoff - opening) * n / len(seen) for n in range(len(seen))]
            times += [cutoff + minutes(42 * n / waiting) for n in range(waiting)]
            stages = seen + [_WAITING] * waiting
            places += [
                Place(branch, number, when.replace(second=0, microsecond=0), stage)
                for number, (when, stage) in enumerate(zip(times, stages, strict=True), start=1)
            ]
        return places

    def patients(self) -> set[str]:
        return {place.patient for place in self.places if place.patient}

    def left(self, stage: Stage, branch: str | None = None, after: datetime | None = None) -> list[Place]:
        found = [one for one in self.places if one.stage == stage and one.branch == (branch or self._moment.branch)]
        return [place for place in found if after is None or place.at > after]

    def take(self, stage: Stage, branch: str | None = None, after: datetime | None = None) -> Place:
        """Removes from the plan one of the places at that stage, chosen at random, or else adds one."""
        if places := self.left(stage, branch, after):
            place = self._chronicle.draw("take", stage, len(places)).choice(places)
            self.places.remove(place)
            return place
        branch = branch or self._moment.branch
        if branch == self._moment.branch and after is None:
            self.shortfall[stage] += 1
        self._last_number[branch] += 1
        arrived = self._moment.now - minutes(3 if stage == "waiting" else 45)
        return Place(branch, self._last_number[branch], arrived, stage)

    def lay_out(self, *, waiting: int, missed: int, consulting: bool) -> None:
        for place in self.left("missed")[: -missed or None]:
            place.stage = "closed"
        if not consulting:
            for place in self.left("open"):
                place.stage = "closed"
        first, *_ = planned = self.left("waiting")
        self.places = [place for place in self.places if place not in planned]
        self.places += [
            Place(first.branch, first.number + n, first.at + minutes(30 * n // waiting), "waiting", first.patient)
            for n in range(waiting)
        ]
        self._last_number[first.branch] = first.number + waiting - 1

    def _token(self, visit: r.Encounter, place: Place) -> r.Token:
        what = {"number": place.number, "at": place.at, "status": _STATUSES[place.stage][1], "branch": place.branch}
        return self._chronicle.add(r.Token, visit.id, patient=visit.patient, visit=visit.id, **what)

    def chance_booking(self, diary: Diary, patient: str, place: Place, doctor: r.Practitioner) -> r.Appointment | None:
        """Two in five of those who came had booked."""
        if self._chronicle.draw("booked", patient).random() >= 0.4:
            return None
        slot = next(slot for slot in diary.all_slots(doctor, self._moment.today) if slot >= place.at)
        if not diary.is_free(doctor, slot) or patient in diary.engaged_at(slot):
            return None
        return diary.book(patient, doctor, slot, status=_STATUSES[place.stage][2])

    def arrive(self, patient: str, place: Place, doctor: r.Practitioner, booking: r.Appointment | None) -> Visit:
        visit = self._chronicle.add(
            r.Encounter,
            patient,
            patient=patient,
            doctor=doctor.id,
            branch=place.branch,
            at=place.at,
            status=_STATUSES[place.stage][0],
            appointment=booking.id if booking else None,
            closed_at=place.at + minutes(20) if place.stage == "closed" else None,
        )
        return Visit(visit, self._token(visit, place))

    def requeue(self, visit: Visit) -> r.Token:
        return self._token(visit.encounter, self.take("waiting"))

    def walk_in(self, patient: str, doctor: r.Practitioner) -> Visit:
        where = {"patient": patient, "branch": self._moment.branch, "at": self._moment.now}
        visit = self._chronicle.add(r.Encounter, patient, **where, doctor=doctor.id, status="arrived")
        return Visit(visit, self._chronicle.add(r.Token, visit.id, **where, visit=visit.id, number=0, status="waiting"))

    def close(self, visit: r.Encounter, token: r.Token) -> None:
        chronicle = self._chronicle
        chronicle.change(visit, status="finished", closed_at=visit.at + minutes(20))
        chronicle.change(token, status="done")
        if visit.appointment:
            chronicle.change(chronicle.get(r.Appointment, visit.appointment), status="fulfilled")
