from datetime import date, datetime

from pydantic import Field
from sqlalchemy import select

from chartwork_ehr.clock import age
from chartwork_ehr.consultation.records import Encounter
from chartwork_ehr.fields import Search
from chartwork_ehr.lab.progress import OrderProgress, progress_of_orders
from chartwork_ehr.listing import Listing, Page
from chartwork_ehr.messages.queries import MessageRow, messages_about
from chartwork_ehr.operations import Option, Query, View
from chartwork_ehr.queue.queries import TokenRow, token_rows
from chartwork_ehr.queue.records import Token
from chartwork_ehr.referrals.queries import ReferralRow, referral_rows
from chartwork_ehr.referrals.records import Referral
from chartwork_ehr.registration.banner import Banner, Brief, PatientId, banner, brief, same_person
from chartwork_ehr.registration.matching import matching
from chartwork_ehr.registration.records import Patient, Relation
from chartwork_ehr.roles import EVERYONE, Actor
from chartwork_ehr.scheduling.queries import AppointmentRow, appointment_rows
from chartwork_ehr.scheduling.records import Appointment
from chartwork_ehr.staff.directory import branch_name, staff_name
from chartwork_ehr.storage.transaction import Transaction, during
from chartwork_ehr.words import show

_RECENT_VISITS = 5


class PatientRow(Brief, frozen=True):
    birth_date: date
    phone: str
    address: str
    merged_into: str | None

    def option(self) -> Option:
        return Option(self.id, self.name, f"{self.uhid} · born {show(self.birth_date)} · {self.phone}")


def patient_row(tx: Transaction, patient: Patient) -> PatientRow:
    survivor = patient.merged_into and tx.get(Patient, patient.merged_into).uhid
    return PatientRow.model_validate(
        dict(patient) | {"age": age(patient.birth_date, tx.today), "merged_into": survivor}
    )


class FoundPatient(PatientRow, frozen=True):
    """With the other numbers that a search matches, so that it is plain why a row was found."""

    abha_number: str | None
    guardian_name: str | None
    guardian_phone: str | None


def _found(tx: Transaction, patient: Patient) -> FoundPatient:
    return FoundPatient.model_validate(dict(patient) | dict(patient_row(tx, patient)))


class SearchPatients(Listing[Page[FoundPatient]]):
    """Any branch's patients, by ABHA number too. Spelling variants match."""

    roles = EVERYONE

    text: Search = Field("", description="A name, UHID, mobile or date of birth (DD/MM/YYYY), or several of them.")

    def run(self, tx: Transaction, actor: Actor) -> Page[FoundPatient]:
        if self.sort:
            return self.arrange([_found(tx, one) for one in tx.find(Patient, *matching(self.text))], filtered=True)
        columns = Patient.table.c
        # A patient's terms begin with their name, so this is in order of name.
        found = select(columns.id).where(columns.kind == Patient.kind, *matching(self.text)).order_by(columns.terms)
        ids = tx.connection.scalars(found).all()

        def read(most: int | None, skip: int) -> list[FoundPatient]:
            tx.preload(Patient, shown := ids[skip:][:most])
            return [_found(tx, tx.get(Patient, id)) for id in shown]

        return self.model_copy(update={"text": ""}).paged(len(ids), read)


class VisitLine(View, frozen=True):
    id: str
    arrived: datetime
    doctor: str
    branch: str
    status: str


class PatientDetail(View, frozen=True):
    patient: Banner
    address: str
    pin: str
    abha_number: str | None
    abha_address: str | None
    merged_into: Brief | None
    merged_records: list[Brief]
    guardian_name: str | None
    guardian_relation: Relation | None
    guardian_phone: str | None
    registered_on: date
    registered_at: str
    tokens_today: list[TokenRow]
    appointments: list[AppointmentRow]
    referrals: list[ReferralRow]
    recent_visits: list[VisitLine]
    lab_orders: list[OrderProgress]
    messages: list[MessageRow]


class GetPatient(Query[PatientDetail]):
    """Details, tokens, bookings, referrals, visits, orders and messages. Open to all; clinicians see allergies."""

    roles = EVERYONE

    patient: PatientId

    def run(self, tx: Transaction, actor: Actor) -> PatientDetail:
        patient = tx.get(Patient, self.patient)
        survivor, *retired = ids = same_person(tx, patient.id)
        booked = tx.find(Appointment, Appointment.table.c.at >= tx.today.isoformat(), patient=ids)
        return PatientDetail(
            **patient.model_dump(include=set(PatientDetail.model_fields) - {"merged_into"}),
            patient=banner(tx, actor, patient.id),
            merged_into=brief(tx, survivor) if patient.merged_into else None,
            merged_records=[brief(tx, id) for id in retired if not patient.merged_into],
            registered_at=branch_name(tx, patient.branch),
            tokens_today=token_rows(tx, tx.find(Token, during(Token, tx.today), patient=ids)),
            appointments=appointment_rows(tx, booked),
            referrals=referral_rows(tx, tx.find(Referral, patient=ids)[::-1]),
            recent_visits=[
                VisitLine(
                    id=it.id,
                    arrived=it.at,
                    doctor=staff_name(tx, it.doctor),
                    branch=branch_name(tx, it.branch),
                    status=it.status,
                )
                for it in tx.newest(Encounter, _RECENT_VISITS, 0, patient=ids)
            ],
            lab_orders=progress_of_orders(tx, ids),
            messages=messages_about(tx, actor, ids),
        )
