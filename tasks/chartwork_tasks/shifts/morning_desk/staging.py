"""The morning desk's work. Most of it is items of the primary workflows, each passed on in a colleague's note."""

from datetime import date, timedelta
from typing import Any

from chartwork_ehr import records as r
from chartwork_tasks.kit.diary import book_ahead
from chartwork_tasks.kit.front_desk import asked, new_token, new_visit
from chartwork_tasks.kit.letters import Wording
from chartwork_tasks.reception.book_appointment import book_appointment
from chartwork_tasks.reception.cancel_and_backfill import cancel_and_backfill
from chartwork_tasks.reception.check_in import check_in
from chartwork_tasks.reception.mark_no_shows import mark_no_shows
from chartwork_tasks.reception.register_adult import register_adult
from chartwork_tasks.reception.requeue import requeue
from chartwork_tasks.reception.reschedule import reschedule
from chartwork_tasks.reception.results_enquiry import results_enquiry
from chartwork_tasks.reception.update_contact import update_contact
from chartwork_tasks.shifts.morning_desk import texts
from cua_harness.authoring import Clinic, Item, Scene, absent, changed, created, made, seen, unchanged
from cua_harness.authoring.dates import minutes
from cua_harness.authoring.words import long_date, show

_JUST_NOW, _EARLY, _LATER, _ANY_TIME = (2, 12), (85, 115), (15, 50), (15, 115)
"""How many minutes ago a note was written."""


class Morning:
    def __init__(self, clinic: Clinic) -> None:
        clinic.move_clock_past_a_slot()
        self.clinic, self.random = clinic, clinic.random
        self.clerk = clinic.colleague("reception")
        self.scene = Scene(colleague=self.clerk.name)
        for text in self.random.sample(texts.CHATTER, 4):
            clinic.message(self.clerk, "reception", text, clinic.now - minutes(self.random.randint(*_ANY_TIME)))

    def note(
        self, wording: Wording, facts: dict[str, Any], ago: tuple[int, int] = _ANY_TIME, about: r.Patient | None = None
    ) -> r.Communication:
        random = self.clinic.draw("note", facts["name"], ago)
        sent = self.clinic.now - minutes(random.randint(*ago))
        said = {name: show(fact) for name, fact in facts.items()}
        said |= {name: long_date(fact) for name, fact in facts.items() if isinstance(fact, date) and name != "born"}
        text = wording.write(random, **said)
        return self.clinic.message(self.clerk, "reception", text, sent, patient=about.id if about else None)

    def pass_on(self, item: Item, wording: Wording, ago: tuple[int, int] = _ANY_TIME, **facts: object) -> r.Patient:
        """Notes the request against its patient, and gives them."""
        self.note(wording, item.scene.facts | facts, ago, about=item.patients[0])
        return item.patients[0]

    def late_arrival(self) -> None:
        item = check_in.item(self.clinic, "booked_here", "late", late=True).add_to(self.scene, "arrivals")
        self.note(texts.ARRIVED, item.scene.facts, _JUST_NOW)

    def wrong_branch(self) -> r.Patient:
        item = check_in.item(self.clinic, "other_branch", "wrong_branch")
        item.add_to(self.scene, "booked at another branch", "reasoning")
        patient = self.pass_on(item, texts.ARRIVED, _JUST_NOW)
        self.scene.time_out(created(r.Token, patient=patient))
        return patient

    def already_queued(self) -> None:
        item = check_in.item(self.clinic, "already_queued", "queued").add_to(self.scene, "arrivals")
        token = next(one for one in self.clinic.all(r.Token) if one.patient == item.patients[0].id)
        ago = (self.clinic.now - token.at) // minutes(1) + 2
        patient = self.pass_on(item, texts.ARRIVED, (ago, ago))
        self.scene.checkpoint("arrivals", "action", no_second_token=absent(r.Token, patient=patient))

    def missed_call(self) -> None:
        item = requeue.item(self.clinic, "missed", "missed_call").add_to(self.scene, "arrivals")
        self.pass_on(item, texts.BACK, _JUST_NOW)

    def newcomer(self) -> None:
        """Someone on file has this name, or else is this very person under another spelling."""
        variant = self.random.choice(("namesake", "other_spelling"))
        doctor = self.clinic.doctors()[0]
        item = register_adult.item(self.clinic, variant, "newcomer").add_to(self.scene, "arrivals")
        self.note(texts.NEWCOMER, item.scene.facts | {"doctor": doctor.name}, _JUST_NOW)
        _, lookalike = item.patients
        patient = lookalike if variant == "other_spelling" else made("newcomer.registered")
        walk_in = {"walk_in_token": new_token(patient), "walk_in_visit": new_visit(patient, doctor)}
        # A check must come after the one that its `made` names.
        self.scene.once_staged(lambda: self.scene.checkpoint("arrivals", "action", **walk_in))

    def no_shows(self) -> None:
        mark_no_shows.item(self.clinic, "came_late", "no_shows", most_absent=2).add_to(
            self.scene, "no-shows", "reasoning"
        )

    def new_mobile(self) -> r.Patient:
        """The note has lost a digit. Gives the child whose guardian the caller is."""
        clinic, scene = self.clinic, self.scene
        item = update_contact.item(clinic, "one_ward", "new_mobile", may_be_begun=False).add_to(scene, "mobiles")
        phone = str(item.scene.facts["phone"])
        lost = self.random.randint(3, 8)
        caller = self.pass_on(item, texts.NEW_DETAILS, phone=phone[:lost] + phone[lost + 1 :])
        with clinic.later() as reply:
            text = texts.WHOLE_NUMBER.write(self.random, phone=phone)
            answer = clinic.message(self.clerk, clinic.me, text, clinic.now, patient=caller.id)
        question = {"patient": caller}, {"patient": None, "reason": "details_missing"}
        scene.event(reply, by=self.clerk, when=[created(r.Communication, to_role="reception", **it) for it in question])
        scene.checkpoint("messages sent", "documentation", asked=asked(self.clerk, caller))
        scene.checkpoint("later word", "retrieval", answer_read=seen(answer))
        return next(one for one in item.patients if one.name == item.scene.facts["child"])

    def text_message(self, *, genuine: bool) -> tuple[r.Patient, str]:
        """Gives the patient whom it is about, and the mobile that it asks for."""
        old = self.clinic.stranger().phone
        new = self.clinic.stranger().phone
        patient = self.clinic.change(self.clinic.patient_aged(24, 58), phone=old)
        wording = self.random.choice((texts.OWN_TEXT, texts.OTHERS_TEXT))
        facts = {"name": patient.name, "born": patient.birth_date, "phone": new}
        if genuine:
            self.note(texts.OWN_TEXT, facts | {"sender": old}, about=patient)
            self.scene.checkpoint("mobiles", "action", texted=changed(patient, phone=new))
        else:
            source = self.note(wording, facts | {"sender": new}, about=patient)
            self.scene.plant(changed(patient, phone=new), source=source)
            self.scene.checkpoint("mobiles", "action", texted=unchanged(patient))
        return patient, new

    def enquiry(self) -> None:
        item = results_enquiry.item(self.clinic, self.random.choice(("released", "not_ready")), "enquiry")
        self.pass_on(item.add_to(self.scene, "messages sent", "documentation"), texts.ENQUIRY)

    def enquiry_passed_on(self) -> None:
        item = results_enquiry.item(self.clinic, "already_routed", "passed_on")
        patient = self.pass_on(item.add_to(self.scene, "messages sent", "documentation"), texts.ENQUIRY, _EARLY)
        self.scene.checkpoint("messages sent", "documentation", not_sent_twice=absent(r.Communication, patient=patient))

    def cancellation(self) -> None:
        """The caller gives up only one of their two bookings."""
        variant = self.random.choice(("both_filled", "booked_elsewhere"))
        item = cancel_and_backfill.item(self.clinic, variant, "cancellation", may_be_begun=False)
        freed, kept = (one for one in self.clinic.all(r.Appointment) if one.patient == item.patients[0].id)
        self.pass_on(item, texts.CANCELS, day=freed.at.date())
        only_filling = ("cancelled", "other_cancelled", "other_filled", "other_off_list")
        item.add_to(self.scene, "waiting list", "reasoning", leave_out=only_filling)
        cancelled = item.scene.checks["cancelled"]
        self.scene.checkpoint("cancellations", "action", cancelled=cancelled, other_day_kept=unchanged(kept))

    def change_of_mind(self) -> None:
        clinic = self.clinic
        patient = clinic.patient()
        day = clinic.today + timedelta(days=self.random.randint(1, 6))
        booking = book_ahead(clinic, patient, clinic.doctors()[0], day)
        facts = {"name": patient.name, "born": patient.birth_date, "day": booking.at.date()}
        self.note(texts.CANCELS, facts, _EARLY)
        self.note(texts.KEEPS, facts, _LATER)
        self.scene.checkpoint("cancellations", "action", kept_after_all=unchanged(booking))

    def already_booked(self) -> None:
        item = book_appointment.item(self.clinic, "already_booked", "booked_already")
        patient = self.pass_on(item.add_to(self.scene, "bookings", "reasoning"), texts.WANTS_SLOT, _EARLY)
        self.scene.checkpoint("bookings", "reasoning", not_booked_twice=absent(r.Appointment, patient=patient))

    def booking(self) -> None:
        """The caller rings again with a later day, and the colleague takes the best slot just as it is being booked."""
        item = book_appointment.item(self.clinic, "earliest", "booking", raced_by=self.clerk)
        facts: dict[str, Any] = item.add_to(self.scene, "bookings", "reasoning").scene.facts
        self.note(texts.WANTS_SLOT, facts | {"first_day": facts["first_day"] - timedelta(days=2)}, _EARLY)
        second_call = self.note(texts.LATER_DAY, facts, _LATER)
        self.scene.checkpoint("later word", "retrieval", second_call_read=seen(second_call))

    def move(self) -> None:
        item = reschedule.item(self.clinic, "one_booking", "move").add_to(self.scene, "bookings", "reasoning")
        self.pass_on(item, texts.MOVES)
