"""How other modules name and show a patient."""

from datetime import date
from typing import Annotated

from chartwork_ehr.clock import age
from chartwork_ehr.consultation.records import AllergyIntolerance
from chartwork_ehr.fields import Id
from chartwork_ehr.operations import Lookup, Ref, View
from chartwork_ehr.outside.allergies import outside_allergies
from chartwork_ehr.registration.records import Patient, RecordedSex
from chartwork_ehr.roles import CLINICAL, Actor
from chartwork_ehr.storage.transaction import Transaction

PatientId = Annotated[Id, Ref(Patient)]
SoughtPatient = Annotated[Id, Ref(Patient), Lookup("search_patients")]
"""One whom a form finds by type-ahead."""


class Brief(View, frozen=True):
    """A patient as a row of a list names them."""

    id: str
    name: str
    uhid: str
    age: int
    sex: RecordedSex


class Banner(Brief, frozen=True):
    """A patient as the top of each of their screens shows them."""

    birth_date: date
    birth_estimated: bool
    phone: str
    allergies: list[str] | None = None
    """None for the roles that may not see clinical data."""


def surviving(tx: Transaction, id: str) -> Patient:
    """The record itself or, after a merge, the one that was kept."""
    return tx.get(Patient, tx.get(Patient, id).merged_into or id)


def same_person(tx: Transaction, id: str) -> list[str]:
    """A patient's id and those of the records that were merged with theirs. Merging moves nothing, so reads use all."""
    survivor = tx.get(Patient, id).merged_into or id
    return [survivor, *(one.id for one in tx.find(Patient, link=survivor))]


def _facts(tx: Transaction, id: str) -> dict[str, object]:
    patient = tx.get(Patient, id)
    return dict(patient) | {"age": age(patient.birth_date, tx.today)}


def brief(tx: Transaction, id: str) -> Brief:
    return Brief.model_validate(_facts(tx, id))


def banner(tx: Transaction, actor: Actor, id: str) -> Banner:
    allergies = None
    if actor.role in CLINICAL:
        ids = same_person(tx, id)
        allergies = sorted({one.substance for one in tx.find(AllergyIntolerance, patient=ids, status="confirmed")})
        allergies += [f"{name} (outside record)" for name in outside_allergies(tx, ids)]
    return Banner.model_validate(_facts(tx, id) | {"allergies": allergies})
