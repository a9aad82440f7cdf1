"""A patient's lasting facts, which a base clinic caches, and their identity, which every seed draws again."""

from datetime import date, timedelta
from random import Random
from typing import Literal

from pydantic import BaseModel

from chartwork_ehr.clock import ADULT_AGE, age
from chartwork_ehr.generate.names import Household, Names
from chartwork_ehr.generate.problems import ALLERGIES, CHRONIC, problems_at
from chartwork_ehr.registration.records import Patient, uhid
from chartwork_ehr.storage.records import make_id

_CHILD_WEIGHTS = dict(enumerate((3, 9, 12, 14, 16, 18, 20, 22, 25, 28, 31, 35, 39, 43, 47, 50, 52, 54)))
SERIALS = range(10_000, 60_000)


class Profile(BaseModel):
    """What lasts about a patient: sex, birth, build, allergy, the codes of long-term illnesses and the last visit."""

    id: str
    sex: Literal["female", "male"]
    born: date
    household: int
    branch: str
    registered_on: date
    build: float
    allergy: str | None
    chronic: list[str]
    last_visit: date | None = None

    def weight(self, on: date) -> float:
        """Their usual weight on that day, in kilograms."""
        return round(self.build * _CHILD_WEIGHTS.get(age(self.born, on), 60 if self.sex == "female" else 70), 1)


def draw_profiles(random: Random, salt: str, today: date, branches: list[str], count: int) -> list[Profile]:
    """Households of one to four. Birthdays lie at least a month from today, so that redrawing one keeps the age."""
    people: list[Profile] = []
    while len(people) < count:
        household, branch, eldest = len(people), random.choice(branches), random.randint(19, 78)
        ages = [eldest]
        if eldest > 25 and random.random() < 0.45:
            ages.append(eldest - random.randint(0, 5))
        if 29 <= eldest <= 52:
            ages += random.sample(range(6, min(18, eldest - 21)), random.choice((0, 1, 1, 2)))
        for years in ages:
            people.append(
                Profile(
                    id=make_id(salt, "Patient", len(people)),
                    sex=random.choice(("female", "male")),
                    born=today - timedelta(days=round(years * 365.25) + random.randint(35, 330)),
                    household=household,
                    branch=branch,
                    registered_on=today - timedelta(days=random.randint(40, 700)),
                    build=random.uniform(0.85, 1.2),
                    allergy=random.choice(list(ALLERGIES)) if random.random() < 0.12 else None,
                    chronic=[one.code for one in problems_at(years - 2, CHRONIC) if random.random() < 0.22],
                )
            )
    return people[:count]


def draw_identity(
    random: Random, names: Names, profile: Profile, serial: int, home: Household, today: date, *, shares_phone: bool
) -> Patient:
    guardian = {}
    if age(profile.born, today) < ADULT_AGE:
        relation, sex = random.choice((("mother", "female"), ("father", "male")))
        name = names.name(random, sex, home.surname)
        guardian = {"guardian_name": name, "guardian_relation": relation, "guardian_phone": home.phone}
    values = {
        "id": profile.id,
        "uhid": uhid(profile.registered_on, serial),
        "name": names.name(random, profile.sex, home.surname),
        "sex": profile.sex,
        "birth_date": profile.born + timedelta(days=random.randint(-30, 30)),
        "phone": home.phone if shares_phone or guardian else names.phone(random),
        "address": home.address,
        "pin": home.pin,
        "branch": profile.branch,
        "registered_on": profile.registered_on,
    }
    return Patient.model_validate(values | guardian)


def draw_identities(random: Random, names: Names, profiles: list[Profile], today: date) -> dict[int, Patient]:
    """By the serial in their UHID, which rises with the day of registration."""
    households: dict[int, Household] = {}
    in_order = sorted(profiles, key=lambda profile: (profile.registered_on, profile.id))
    patients = {}
    for profile, serial in zip(in_order, sorted(random.sample(SERIALS, len(profiles))), strict=True):
        shares_phone = profile.household not in households or random.random() < 0.6
        if profile.household not in households:
            households[profile.household] = names.household(random)
        home = households[profile.household]
        patients[serial] = draw_identity(random, names, profile, serial, home, today, shares_phone=shares_phone)
    return patients
