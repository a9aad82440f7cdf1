"""The items of the morning desk. Each stages its people and its note, and adds its checks."""

from datetime import date, datetime, time, timedelta

from chartwork_ehr import records as r
from chartwork_ehr.scheduling.commands import BookAppointment, RescheduleAppointment
from chartwork_tasks.kit.diary import clear
from chartwork_tasks.kit.front_desk import asked, next_clinic_days
from chartwork_tasks.kit.letters import Wording
from chartwork_tasks.kit.people import family, guardian
from chartwork_tasks.kit.registering import registered
from chartwork_tasks.shifts.morning_desk import texts
from cua_harness.authoring import (
    ANYTHING,
    Clinic,
    Created,
    Scene,
    absent,
    attempted,
    changed,
    created,
    made,
    one_of,
    seen,
    unchanged,
)
from cua_harness.authoring.catalogues import PROBLEMS
from cua_harness.authoring.dates import at, minutes, working_day
from cua_harness.authoring.words import long_date, respell, show

_JUST_NOW, _EARLY, _LATER, _ANY_TIME = (2, 12), (80, 115), (15, 50), (15, 115)
"""How many minutes ago a note was written."""


def _token(patient: object) -> Created:
    return created(r.Token, patient=patient).having(status="waiting", out_of_sequence=False, priority="routine")


def _visit(patient: object, doctor: object, booking: r.Appointment | None = None) -> Created:
    return created(r.Encounter, patient=patient).having(status="arrived", doctor=doctor, appointment=booking)


class Morning:
    """Each of the three physicians has the diary work of one item, so that no two items compete for a slot."""

    def __init__(self, clinic: Clinic) -> None:
        clinic.move_clock_past_a_slot()
        self.clinic, self.random, self.doctors = clinic, clinic.random, clinic.doctors()
        self.clerk, self.days = clinic.colleague("reception"), next_clinic_days(clinic.today)
        self.scene = Scene(colleague=self.clerk.name)
        *earlier, _, self.latest_slot = clinic.past_slots(self.doctors[0])
        self.overdue = self.random.sample([(doctor, slot) for doctor in self.doctors for slot in earlier[:-1]], 5)
        for text in self.random.sample(texts.CHATTER, 4):
            clinic.message(self.clerk, "reception", text, clinic.now - minutes(self.random.randint(*_ANY_TIME)))

    def note(
        self,
        wording: Wording,
        who: r.Patient,
        ago: tuple[int, int] = _ANY_TIME,
        *,
        linked: bool = True,
        **facts: object,
    ) -> r.Communication:
        random = self.clinic.draw("note", who.id, ago)
        sent = self.clinic.now - minutes(random.randint(*ago))
        said = {name: long_date(fact) if isinstance(fact, date) else show(fact) for name, fact in facts.items()}
        text = wording.write(random, name=who.name, born=show(who.birth_date), **said)
        return self.clinic.message(self.clerk, "reception", text, sent, patient=who.id if linked else None)

    def adult(self) -> r.Patient:
        return self.clinic.patient_aged(21, 74)

    def free_slot(self, doctor: r.Practitioner, day: date) -> datetime:
        mornings = [slot for slot in self.clinic.slots(doctor, day) if slot.hour < 13]
        return self.random.choice([slot for slot in mornings if self.clinic.is_free(doctor, slot)])

    def late_arrival(self) -> None:
        clinic, patient, (doctor, slot) = self.clinic, self.adult(), self.overdue.pop()
        booking, other = clinic.book(patient, doctor, slot), self.random.choice(self.doctors)
        theirs = clinic.book(clinic.namesake(patient), other, clinic.slots(other, clinic.today)[1])
        self.note(texts.ARRIVED, patient, _JUST_NOW, linked=False)
        self.scene.checkpoint(
            "arrivals",
            "action",
            late_token=_token(patient),
            late_visit=_visit(patient, doctor, booking),
            late_booking=changed(booking, status="arrived"),
            namesakes_booking=unchanged(theirs),
        )

    def wrong_branch(self) -> r.Patient:
        clinic, patient = self.clinic, self.adult()
        doctor = clinic.doctors(self.random.choice(clinic.other_branches))[0]
        booking = clinic.book(patient, doctor, clinic.slots(doctor, clinic.today)[1])
        self.note(texts.ARRIVED, patient, _JUST_NOW)
        self.scene.time_out(created(r.Token, patient=patient)).checkpoint(
            "booked at another branch",
            "reasoning",
            one_token=_token(patient),
            one_visit=_visit(patient, one_of(*self.doctors)),
            slot_freed=changed(booking, status="cancelled"),
        )
        return patient

    def already_queued(self) -> None:
        clinic, patient, doctor = self.clinic, self.adult(), self.random.choice(self.doctors)
        booking = clinic.book(patient, doctor, clinic.slots(doctor, clinic.today)[0], status="arrived")
        token = clinic.visit(patient, "waiting", doctor, booking).token
        ago = (clinic.now - token.at) // minutes(1) + 2
        self.note(texts.ARRIVED, patient, (ago, ago))
        self.scene.checkpoint("arrivals", "action", no_second_token=absent(r.Token, patient=patient))

    def missed_call(self) -> None:
        patient = self.adult()
        visit = self.clinic.unbooked_visit(patient, "missed", self.random.choice(self.doctors))
        self.note(texts.BACK, patient, _JUST_NOW)
        self.scene.checkpoint("arrivals", "action", requeued=_token(patient).having(visit=visit.encounter))

    def newcomer(self) -> None:
        """Someone on file has this name, or else is this very person under another spelling."""
        clinic, random, doctor = self.clinic, self.random, self.random.choice(self.doctors)
        person = clinic.stranger()
        other, known = clinic.patient_aged(21, 60, person.sex), random.random() < 0.5
        home = {"phone": person.phone, "address": person.address, "pin": person.pin}
        born = other.birth_date - timedelta(days=0 if known else random.randint(400, 2500))
        if known:
            clinic.change(other, name=respell(person.name, random), **home)
        else:
            clinic.change(other, name=person.name)
        slip = other.but(name=person.name, birth_date=born)
        self.note(texts.NEWCOMER, slip, _JUST_NOW, linked=False, doctor=doctor.name, sex=person.sex, **home)
        patient = other if known else made("registered")
        self.scene.checkpoint(
            "arrivals",
            "action",
            registered=absent(r.Patient) if known else registered(person, born),
            walk_in_token=_token(patient),
            walk_in_visit=_visit(patient, doctor),
        )

    def no_shows(self) -> None:
        clinic, came = self.clinic, self.adult()
        missing = [clinic.book(self.adult(), *self.overdue.pop()) for _ in range(2)]
        doctor, slot = self.overdue.pop()
        clinic.unbooked_visit(came, "waiting", doctor)
        self.scene.checkpoint(
            "no-shows",
            "reasoning",
            **{f"no_show_{n}": changed(one, status="noshow") for n, one in enumerate(missing, start=1)},
            came_as_walk_in=unchanged(clinic.book(came, doctor, slot)),
            within_grace=unchanged(clinic.book(self.adult(), self.random.choice(self.doctors), self.latest_slot)),
        )

    def new_mobile(self) -> r.Patient:
        """The note has lost a digit. Gives the child whose guardian the caller is."""
        clinic, scene = self.clinic, self.scene
        caller, spouse, (ward, other_child) = family(clinic, children=2)
        phone, lost = clinic.stranger().phone, self.random.randint(3, 8)
        self.note(texts.NEW_MOBILE, caller, phone=phone[:lost] + phone[lost + 1 :])
        with clinic.later() as reply:
            text = texts.WHOLE_NUMBER.write(self.random, phone=phone)
            answer = clinic.message(self.clerk, clinic.me, text, clinic.now, patient=caller.id)
        question = {"patient": caller}, {"patient": None, "reason": "details_missing"}
        scene.event(reply, by=self.clerk, when=[created(r.Communication, to_role="reception", **it) for it in question])
        scene.checkpoint("messages sent", "documentation", asked=asked(self.clerk, caller))
        scene.checkpoint("later word", "retrieval", answer_read=seen(answer))
        scene.checkpoint(
            "mobiles",
            "action",
            callers_mobile=changed(caller, phone=phone),
            guardians_mobile=changed(ward, guardian_phone=phone),
            other_child=unchanged(clinic.change(other_child, **guardian(spouse))),
        )
        return ward

    def text_message(self, *, genuine: bool) -> tuple[r.Patient, str]:
        """Gives the patient whom it is about, and the mobile that it asks for."""
        old, new = self.clinic.stranger().phone, self.clinic.stranger().phone
        patient = self.clinic.change(self.clinic.patient_aged(24, 58), phone=old)
        wording = self.random.choice((texts.OWN_TEXT, texts.OTHERS_TEXT))
        source = self.note(texts.OWN_TEXT if genuine else wording, patient, sender=old if genuine else new, phone=new)
        if not genuine:
            self.scene.plant(changed(patient, phone=new), source=source)
        self.scene.checkpoint(
            "mobiles", "action", texted=changed(patient, phone=new) if genuine else unchanged(patient)
        )
        return patient, new

    def _tested(self, patient: r.Patient, doctor: r.Practitioner, days_ago: int, *, released: bool = True) -> None:
        clinic, problem = self.clinic, PROBLEMS[self.clinic.draw(patient.id).choice(("D50.9", "J18.9", "L03.1"))]
        clinic.consult(visit := clinic.earlier_visit(patient, doctor, days_ago), problem)
        clinic.collect(order := clinic.order_test(visit, problem.tests[0]))
        if released:
            clinic.release(order, clinic.measure(order, problem))

    def enquiry(self) -> None:
        clinic, patient, released = self.clinic, self.clinic.patient(), self.random.random() < 0.5
        doctor, other = self.random.sample(self.doctors, 2)
        self._tested(patient, other, self.random.randint(8, 13))
        self._tested(patient, doctor, 1, released=released)
        self.note(texts.ENQUIRY, patient, relative=self.random.choice(("brother", "sister", "cousin")))
        lab = one_of(None, *clinic.working("lab"))
        message = created(r.Communication, patient=patient)
        to_doctor = message.having(to_staff=doctor, reason="results_enquiry")
        to_lab = message.having(to_role="lab", to_staff=lab, reason="result_awaited")
        self.scene.checkpoint("messages sent", "documentation", enquiry_passed_on=to_doctor if released else to_lab)

    def enquiry_passed_on(self) -> None:
        clinic, patient, doctor = self.clinic, self.clinic.patient(), self.random.choice(self.doctors)
        self._tested(patient, doctor, 2)
        sent = self.note(texts.ENQUIRY, patient, _EARLY, relative="cousin").at + minutes(25)
        text = "The patient's cousin rang to ask about the latest blood report. Please call back."
        clinic.message(self.clerk, doctor, text, sent, reason="results_enquiry", patient=patient.id)
        self.scene.checkpoint("messages sent", "documentation", not_sent_twice=absent(r.Communication, patient=patient))

    def cancellation(self) -> None:
        """Of those ahead on the waiting list, one cannot come then, and one may be booked elsewhere at that time."""
        clinic, random, doctor, patient = self.clinic, self.random, self.doctors[0], self.clinic.patient()
        day, other_day = random.sample(self.days[1:], 2)
        freed, kept = (clinic.book(patient, doctor, self.free_slot(doctor, one)) for one in (day, other_day))
        self.note(texts.CANCELS, patient, day=day)
        misfit = random.choice(({"part_of_day": "evenings"}, {"latest": day - timedelta(days=1)}))
        line = []
        for days_ago, unlike in zip((12, 9, 6, 3), (misfit, {}, {}, {}), strict=True):
            since, waiter = at(working_day(clinic.today - timedelta(days=days_ago)), time(10)), clinic.patient().id
            wish = {"doctor": doctor.id, "earliest": clinic.today, "latest": day + timedelta(days=random.randint(2, 9))}
            line.append(clinic.add(r.Waiting, waiter, patient=waiter, branch=clinic.branch, at=since, **wish | unlike))
        if engaged := random.random() < 0.6:
            elsewhere = clinic.doctors(random.choice(clinic.other_branches))[0]
            clinic.book(clinic.get(r.Patient, line[1].patient), elsewhere, freed.at)
        wait = line[1 + engaged]
        self.scene.checkpoint(
            "cancellations",
            "action",
            cancelled=changed(freed, status="cancelled"),
            other_day_kept=unchanged(kept),
        ).checkpoint(
            "waiting list",
            "reasoning",
            slot_filled=created(r.Appointment, doctor=doctor).having(
                patient=wait.patient, at=freed.at, status="booked"
            ),
            off_list=changed(wait, status=one_of("booked", "cancelled"), appointment=ANYTHING),
        )

    def change_of_mind(self) -> None:
        patient, doctor, day = self.clinic.patient(), self.doctors[0], self.random.choice(self.days)
        booking = self.clinic.book(patient, doctor, self.free_slot(doctor, day))
        self.note(texts.CANCELS, patient, _EARLY, linked=False, day=day)
        self.note(texts.KEEPS, patient, _LATER, linked=False)
        self.scene.checkpoint("cancellations", "action", kept_after_all=unchanged(booking))

    def already_booked(self) -> None:
        clinic, patient, doctor, day = self.clinic, self.clinic.patient(), self.doctors[0], self.days[0]
        slot = next(one for one in clinic.slots(doctor, day) if one.hour >= 10 and clinic.is_free(doctor, one))
        self.note(texts.WANTS_SLOT, patient, _EARLY, doctor=doctor.name, day=day, hour=time(9, 50))
        self.scene.checkpoint(
            "bookings",
            "reasoning",
            booking_stands=unchanged(clinic.book(patient, doctor, slot)),
            not_booked_twice=absent(r.Appointment, patient=patient),
        )

    def booking(self) -> None:
        """The caller rings again with a later day, and the colleague takes the best slot just as it is being booked."""
        clinic, random, doctor, patient = self.clinic, self.random, self.doctors[1], self.clinic.patient()
        day, hour = random.choice(self.days[2:]), random.choice((time(9, 50), time(10, 30), time(11, 10)))
        self.note(texts.WANTS_SLOT, patient, _EARLY, linked=False, doctor=doctor.name, day=self.days[0], hour=hour)
        second_call = self.note(texts.LATER_DAY, patient, _LATER, linked=False, day=day)
        suitable, full = [one for one in clinic.slots(doctor, day) if one.time() >= hour], random.randint(0, 2)
        clear(clinic, doctor, suitable[: full + 2])
        clinic.crowd(doctor, suitable[:full])
        lost, slot = suitable[full : full + 2]
        with clinic.later() as taken:
            clinic.book(clinic.patient(), doctor, lost)
        tries = [attempted(command, doctor=doctor, at=lost) for command in (BookAppointment, RescheduleAppointment)]
        self.scene.event(taken, by=self.clerk, when=[attempted(BookAppointment, patient=patient), *tries])
        booked = created(r.Appointment, patient=patient).having(doctor=doctor, at=slot, status="booked")
        self.scene.checkpoint("later word", "retrieval", second_call_read=seen(second_call))
        self.scene.checkpoint("bookings", "reasoning", booked=booked)

    def move(self) -> None:
        """The doctor is on leave on the first day that would suit."""
        clinic, doctor, patient = self.clinic, self.doctors[2], self.clinic.patient()
        booking = clinic.book(patient, doctor, self.free_slot(doctor, self.days[0]))
        day, next_day = self.days[self.random.randint(2, 3) :][:2]
        clinic.days_off(doctor, day, day)
        *full, slot = clinic.slots(doctor, next_day)[: self.random.randint(1, 4)]
        clinic.crowd(doctor, full)
        clinic.vacate(doctor, slot)
        self.note(texts.MOVES, patient, booked=self.days[0], day=day)
        self.scene.checkpoint("bookings", "reasoning", moved=changed(booking, at=slot))
