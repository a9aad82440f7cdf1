from typing import Literal

from chartwork_ehr.roles import Role
from chartwork_ehr.storage.records import Resource, Row
from chartwork_ehr.storage.shapes import LOCAL, Slot, extension

Speciality = Literal[
    "General medicine",
    "Paediatrics",
    "Cardiology",
    "Dermatology",
    "ENT",
    "Endocrinology",
    "Gastroenterology",
    "General surgery",
    "Gynaecology",
    "Nephrology",
    "Neurology",
    "Ophthalmology",
    "Orthopaedics",
    "Psychiatry",
    "Pulmonology",
]


class Location(Resource):
    """One of the clinic's branches."""

    noun = "branch"

    name: str
    address: str

    shape = {"status": "active", "name": Slot("name"), "address": {"text": Slot("address")}}

    def label(self) -> str:
        return self.name


class Practitioner(Resource):
    """A member of staff in any role. Their `Account` has their role and branch."""

    noun = "staff member"

    name: str
    phone: str
    registration: str | None = None
    speciality: Speciality | None = None
    address: str | None = None

    shape = {
        "extension": [extension("speciality", valueString=Slot("speciality"))],
        "identifier": [{"system": f"{LOCAL}/council-registration", "value": Slot("registration")}],
        "name": [{"text": Slot("name")}],
        "telecom": [{"system": "phone", "value": Slot("phone")}],
        "address": [{"use": "work", "text": Slot("address")}],
    }

    def label(self) -> str:
        return self.name


class Account(Row):
    """A staff member's access. It has the same id as their Practitioner."""

    noun = "staff account"
    indexes = (("username",),)

    username: str
    role: Role
    branch: str
    active: bool = True
    password_version: int = 0

    def label(self) -> str:
        return f"account {self.username}"
