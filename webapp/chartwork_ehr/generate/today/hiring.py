"""The staff whom a scene adds or changes."""

from datetime import time

from chartwork_ehr import records as r
from chartwork_ehr.generate.chronicle import Chronicle
from chartwork_ehr.generate.names import Names
from chartwork_ehr.generate.staffing import council_number
from chartwork_ehr.generate.today.reservations import Reservations
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.records import make_id


class Hiring:
    def __init__(self, chronicle: Chronicle, names: Names, reservations: Reservations) -> None:
        self._chronicle, self._staff = chronicle, chronicle.staff
        self._names, self._reservations = names, reservations

    def employ(self, name: str, phone: str, role: Role, branch: str, *, active: bool = True) -> r.Practitioner:
        id = make_id(self._chronicle.salt, "staff", len(self._staff.people))
        registration = council_number(self._chronicle.draw(id), role)
        person = self._chronicle.keep(r.Practitioner(id=id, name=name, phone=phone, registration=registration))
        self._chronicle.keep(self._staff.employ(person, role, branch, active=active))
        if self._reservations.holder:
            self._reservations.take(id)
            self._staff.apart.add(id)
        return person

    def employ_like(self, doctor: r.Practitioner) -> r.Practitioner:
        random = self._chronicle.draw("hire", len(self._staff.people))
        name = self._names.name(random, random.choice(("female", "male")))
        new = self.employ(f"Dr {name}", self._names.phone(random), "doctor", self._staff.accounts[doctor.id].branch)
        for shift in self._staff.shifts_of(doctor.id):
            self.add_shift(new, shift.weekday, shift.start, shift.end, shift.room)
        return self.update(new, speciality=doctor.speciality, address=doctor.address)

    def reserve_like(self, person: r.Practitioner) -> r.Practitioner:
        account = self._staff.accounts[person.id]
        for one in [person, *self._staff.working(account.role, account.branch)]:
            if not self._reservations.is_anothers(one.id):
                self._reservations.take(one.id)
                return one
        random = self._chronicle.draw("hire", len(self._staff.people))
        name = self._names.name(random, random.choice(("female", "male")))
        return self.employ(name, self._names.phone(random), account.role, account.branch)

    def _require_own(self, person: r.Practitioner) -> None:
        if not self._reservations.is_mine(person.id):
            raise ValueError(f"Other work relies on {person.name}. Use `clinic.reserve_doctor` or `clinic.employee`.")

    def update(self, person: r.Practitioner, **values: object) -> r.Practitioner:
        self._require_own(person)
        self._staff.people[person.id] = self._chronicle.keep(person.but(**values))
        return self._staff.people[person.id]

    def add_shift(self, doctor: r.Practitioner, weekday: int, start: time, end: time, room: int) -> r.Shift:
        self._require_own(doctor)
        hours = {"weekday": weekday, "start": start, "end": end, "room": room}
        shift = self._chronicle.add(r.Shift, doctor.id, doctor=doctor.id, **hours)
        self._staff.shifts.append(shift)
        return shift
