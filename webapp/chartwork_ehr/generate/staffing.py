"""The branches, their staff and the weekly roster."""

from datetime import time
from random import Random

from pydantic import BaseModel

from chartwork_ehr.generate.names import Names
from chartwork_ehr.records import Account, Location, Practitioner, Shift
from chartwork_ehr.roles import Role
from chartwork_ehr.staff.directory import free_username
from chartwork_ehr.staff.records import Speciality
from chartwork_ehr.storage.records import make_id

BRANCHES = {
    branch.id: branch
    for branch in [
        Location(id="indiranagar", name="Indiranagar", address="41 Twelfth Main Road, Indiranagar, Bengaluru 560038"),
        Location(id="jayanagar", name="Jayanagar", address="208 Ninth Cross, Jayanagar, Bengaluru 560011"),
        Location(id="malleswaram", name="Malleswaram", address="17 Sampige Road, Malleswaram, Bengaluru 560003"),
    ]
}
"""The clinic's branches, by id."""
GENERAL: Speciality = "General medicine"
"""The speciality of the general physicians."""
PAEDIATRICS: Speciality = "Paediatrics"
"""The speciality of the children's doctors."""
_POSTS: list[tuple[Role, Speciality | None]] = [
    ("doctor", GENERAL),
    ("doctor", GENERAL),
    ("doctor", GENERAL),
    ("doctor", PAEDIATRICS),
    ("reception", None),
    ("reception", None),
    ("lab", None),
    ("lab", None),
    ("pharmacy", None),
    ("pharmacy", None),
    ("admin", None),
]
_VISITING: dict[str, Speciality] = dict(zip(BRANCHES, ("Dermatology", "Orthopaedics", "Cardiology"), strict=True))
_FORMER: tuple[Role, ...] = ("reception", "lab", "pharmacy")


def council_number(random: Random, role: Role) -> str | None:
    """Draws a registration number for a doctor or a pharmacist. Other roles have none."""
    council = {"doctor": "KMC", "pharmacy": "KSPC"}.get(role)
    return f"{council}-{random.randint(40_000, 99_999)}" if council else None


class Staff(BaseModel):
    people: dict[str, Practitioner] = {}
    accounts: dict[str, Account] = {}
    shifts: list[Shift] = []
    apart: set[str] = set()
    """Those who belong to one piece of staged work, and whom the rest of the day leaves alone."""

    def everyone(self, role: Role, branch: str, speciality: Speciality | None = None) -> list[Practitioner]:
        return [
            self.people[account.id]
            for account in self.accounts.values()
            if account.role == role and account.branch == branch and account.active
            if speciality in (None, self.people[account.id].speciality)
        ]

    def working(self, role: Role, branch: str, speciality: Speciality | None = None) -> list[Practitioner]:
        return [one for one in self.everyone(role, branch, speciality) if one.id not in self.apart]

    def shifts_of(self, doctor: str) -> list[Shift]:
        return [shift for shift in self.shifts if shift.doctor == doctor]

    def employ(self, person: Practitioner, role: Role, branch: str, *, active: bool = True) -> Account:
        username = free_username(person.name, {account.username for account in self.accounts.values()})
        self.people[person.id] = person
        self.accounts[person.id] = Account(id=person.id, username=username, role=role, branch=branch, active=active)
        return self.accounts[person.id]


def draw_staff(random: Random, salt: str) -> Staff:
    """Doctors work mornings from Monday to Saturday, and three evenings. A visiting specialist works three mornings."""
    staff, names = Staff(), Names([])
    for branch in BRANCHES.values():
        former = [(role, None) for role in random.sample(_FORMER, 2)]
        posts = _POSTS.copy()
        posts.append(("doctor", _VISITING[branch.id]))
        for n, (role, speciality) in enumerate([*posts, *former]):
            name = names.name(random, random.choice(("female", "male")))
            person = Practitioner(
                id=make_id(salt, branch.id, n),
                name=f"Dr {name}" if speciality else name,
                phone=names.phone(random),
                registration=council_number(random, role),
                speciality=speciality,
                address=branch.address if speciality else None,
            )
            staff.employ(person, role, branch.id, active=n < len(posts))
            if speciality:
                hours = [(day, 9, 13) for day in range(6)] + [(day, 16, 19) for day in range(n % 2, 6, 2)]
                hours = hours if n < len(_POSTS) else [(day, 9, 13) for day in (1, 3, 5)]
                where = {"doctor": person.id, "room": min(n + 1, 5)}
                staff.shifts += [
                    Shift(id=make_id(person.id, day, a), **where, weekday=day, start=time(a), end=time(b))
                    for day, a, b in hours
                ]
    return staff
