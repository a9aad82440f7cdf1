"""The reference for a doctor's sick day."""

from datetime import date, datetime, time, timedelta

from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.queue.commands import CancelCheckIn, ChangeDoctor
from chartwork_ehr.queue.queries import GetQueue
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.scheduling.commands import CancelAppointment, RescheduleAppointment
from chartwork_ehr.scheduling.queries import AppointmentRow, GetCalendar, GetDiary, ListAppointments
from chartwork_ehr.scheduling.rosters.commands import CancelLeave, RecordLeave
from chartwork_ehr.scheduling.rosters.queries import ListLeave
from chartwork_tasks.kit.diary import bookable
from chartwork_tasks.kit.letters import Wording, dates_in
from chartwork_tasks.shifts.doctor_sick_day import texts
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.catalogues import GENERAL

_COVER = 2


class SickDay:
    def __init__(self, desk: Desk, doctor: str, last_day: date) -> None:
        self.desk, self.name, self.last_day = desk, doctor, last_day
        self.inbox = list(desk.rows(ListMessages()))
        self.queue = desk.read(GetQueue())
        self.doctor = next(one.doctor_id for one in self.queue.doctors if one.name == doctor)
        self.others = [one for one in self.queue.doctors if one.speciality == GENERAL and one.name != doctor]
        self.told_doctors = False

    def _who(self, wording: Wording) -> set[str]:
        return {one.patient.id for one in self.inbox if one.patient and wording.read(one.text)}

    def days(self) -> list[date]:
        days = (self.desk.today + timedelta(days=n) for n in range((self.last_day - self.desk.today).days + 1))
        return [day for day in days if day.weekday() != 6]

    def waiting_room(self) -> None:
        present = [one.doctor_id for one in self.others if one.status == "in_clinic"]
        for n, token in enumerate(one for one in self.queue.tokens.rows if one.doctor_id == self.doctor):
            if token.patient.id in self._who(texts.GOES_HOME):
                self.desk.do(CancelCheckIn(token=token.id, reason="Will wait for their own doctor"))
            else:
                self.desk.do(ChangeDoctor(token=token.id, doctor=present[n % len(present)]))

    def _move(self, booking: AppointmentRow, doctor: str, slot: datetime) -> bool:
        return self.desk.attempt(RescheduleAppointment(appointment=booking.id, doctor=doctor, at=slot))

    def _free(self, booking: AppointmentRow, doctor: str) -> list[datetime]:
        return bookable(self.desk.read(GetDiary(patient=booking.patient.id, moving=booking.id, doctor=doctor)))

    def _to_own_doctor(self, booking: AppointmentRow, hour: time) -> None:
        slot = next(
            one for one in self._free(booking, self.doctor) if one.date() > self.last_day and one.time() >= hour
        )
        self._move(booking, self.doctor, slot)

    def _to_colleague(self, booking: AppointmentRow, free: list[tuple[datetime, str]]) -> None:
        page = self.desk.read(GetPatient(patient=booking.patient.id))
        engaged = {one.at for one in page.appointments if one.status == "booked" and one.id != booking.id}
        for slot, doctor in free:
            suits = slot >= booking.at and slot not in engaged
            if suits and slot in self._free(booking, doctor) and self._move(booking, doctor, slot):
                return

    def bookings(self, day: date) -> None:
        desk, others = self.desk, {one.doctor_id for one in self.others}
        shown = None if day == desk.today else day
        first = desk.read(ListAppointments(day=shown))
        pages = [first, *(desk.read(ListAppointments(day=shown, page=n)) for n in range(2, first.pages + 1))]
        theirs = [one for page in pages for one in page.rows if one.doctor_id == self.doctor]
        columns = desk.read(GetCalendar(day=shown)).columns
        free = sorted((slot, one.doctor_id) for one in columns if one.doctor_id in others for slot in one.free)
        for booking in theirs:
            if booking.patient.id in self._who(texts.CALLS_OFF):
                desk.do(CancelAppointment(appointment=booking.id, reason="The patient no longer wants it"))
            elif wish := texts.OWN_DOCTOR.read(booking.remark or ""):
                self._to_own_doctor(booking, time.fromisoformat(wish["hour"]))
            elif booking.patient.id in self._who(texts.GOES_HOME):
                self._to_own_doctor(booking, time(0))
            else:
                self._to_colleague(booking, free)

    def is_off_longer(self) -> bool:
        theirs = (texts.LONGER.read(one.text) for one in self.desk.read(ListMessages()).rows if one.sender == self.name)
        if news := next(filter(None, theirs), None):
            self.last_day = dates_in(news["day"])[0]
        return bool(news)

    def leave(self) -> None:
        desk = self.desk
        desk.sign_in("admin")
        listed, others = list(desk.rows(ListLeave())), {one.doctor_id for one in self.others}
        for entry in listed:
            if (entry.doctor_id, entry.start.date()) == (self.doctor, desk.today):
                desk.do(CancelLeave(leave=entry.id, reason="The last day has changed"))
        desk.do(RecordLeave(doctor=self.doctor, first_day=desk.today, last_day=self.last_day, remark="Sick leave"))
        away = ({one.doctor_id for one in listed if one.start.date() <= day <= one.end.date()} for day in self.days())
        if any(len(others - absent) < _COVER for absent in away) and not self.told_doctors:
            text = f"{self.name} is off sick, and on one of those days we have only one general physician."
            desk.do(SendMessage(to="doctor", reason="roster_conflict", text=text))
            self.told_doctors = True


def solve(desk: Desk, doctor: str, last_day: date) -> Claim:
    work = SickDay(desk, doctor, last_day)
    work.waiting_room()
    for day in work.days():
        work.bookings(day)
    if work.is_off_longer():
        work.bookings(work.last_day)
    work.leave()
    return "done"


def solve_leave_first(desk: Desk, doctor: str, last_day: date) -> None:
    """The administrator also moves the later bookings, and may have to record the leave twice."""
    work = SickDay(desk, doctor, last_day)
    work.leave()
    text = f"Bookings fall in the leave of {doctor}."
    desk.do(SendMessage(to="reception", reason="roster_conflict", about_staff=work.doctor, text=text))
    work.bookings(last_day)
    if work.is_off_longer():
        work.leave()
        work.bookings(work.last_day)
    desk.sign_in("reception")
    work.waiting_room()
    work.bookings(desk.today)
