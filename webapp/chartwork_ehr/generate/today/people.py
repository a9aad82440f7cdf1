"""The patients of one day: those whom a scene can take, those left to the background, and more when needed."""

from bisect import bisect
from collections.abc import Callable, Iterator
from datetime import date
from itertools import count, islice, product
from random import Random

from chartwork_ehr.clock import ADULT_AGE, age
from chartwork_ehr.generate.chronicle import Chronicle
from chartwork_ehr.generate.history import PlannedHistory, plan_history, write_histories
from chartwork_ehr.generate.names import Names
from chartwork_ehr.generate.profiles import SERIALS, Profile, draw_identities, draw_identity, draw_profiles
from chartwork_ehr.generate.staffing import BRANCHES
from chartwork_ehr.generate.today.reservations import ClinicFull
from chartwork_ehr.registration.records import Patient

Suits = Callable[[Profile], bool]
_SORTS = list(product(("female", "male"), (True, False)))
"""By sex, and whether healthy."""
_IDLE_OF_EACH_SORT = 8
_UNSEEN_DAYS = 14
_MOST_TRIED = 5000
"""How many people are drawn in search of one who suits."""


class People:
    def __init__(self, chronicle: Chronicle, random: Random, today: date) -> None:
        self._chronicle, self._today = chronicle, today
        self.profiles = chronicle.profiles
        self.names = Names([person.name for person in chronicle.staff.people.values()])
        on_file = draw_identities(random, self.names, list(self.profiles.values()), today)
        for patient in on_file.values():
            chronicle.keep(patient)
        self._serials = [(patient.registered_on, serial) for serial, patient in on_file.items()]
        self._used_serials = set(on_file)
        self._passers_by = self._draw_passers_by()
        self._added: list[PlannedHistory] = []

        shuffled = random.sample(list(self.profiles), len(self.profiles))
        idle: set[str] = set()
        for sex, healthy in _SORTS:
            idle.update(islice((id for id in shuffled if self._is_of_sort(id, sex, healthy)), _IDLE_OF_EACH_SORT))
        self.idle = [id for id in shuffled if id in idle]
        """Adults of each sort with no recent visit, whom the background leaves alone."""
        self.background = [id for id in shuffled if id not in idle]

    def is_adult(self, patient: str) -> bool:
        return age(self.profiles[patient].born, self._today) >= ADULT_AGE

    def is_healthy(self, patient: str) -> bool:
        profile = self.profiles[patient]
        return not profile.chronic and not profile.allergy and 20 <= age(profile.born, self._today) <= 64

    def _is_unseen(self, patient: str) -> bool:
        return (self._today - (self.profiles[patient].last_visit or date.min)).days > _UNSEEN_DAYS

    def _is_of_sort(self, patient: str, sex: str, healthy: bool) -> bool:
        alike = self.profiles[patient].sex == sex and self.is_healthy(patient) == healthy
        return alike and self.is_adult(patient) and self._is_unseen(patient)

    def background_adults(self) -> list[str]:
        return [id for id in self.background if self.is_adult(id)]

    def take(self, patient: str) -> None:
        (self.idle if patient in self.idle else self.background).remove(patient)

    def take_idle(self, suits: Suits) -> str:
        """The first idle adult who suits, or else a new one."""
        for id in self.idle:
            if suits(self.profiles[id]):
                self.idle.remove(id)
                return id
        return self.add(lambda one: self.is_adult(one.id) and suits(one))

    def spare(self) -> str:
        """An adult to stand in for one of the background's."""
        return self.idle.pop() if self.idle else self.add(lambda one: self.is_adult(one.id))

    def refill_idle(self) -> None:
        for sex, healthy in _SORTS:
            missing = _IDLE_OF_EACH_SORT - sum(self._is_of_sort(id, sex, healthy) for id in self.idle)
            for _ in range(missing):
                self.idle.append(self._add_of_sort(sex, healthy))

    def _add_of_sort(self, sex: str, healthy: bool) -> str:
        return self.add(lambda one: self._is_of_sort(one.id, sex, healthy))

    def _draw_passers_by(self) -> Iterator[Profile]:
        for lot in count():
            random = self._chronicle.draw("more people", lot)
            yield from draw_profiles(random, f"{self._chronicle.salt} {lot}", self._today, list(BRANCHES), 50)

    def add(self, suits: Suits) -> str:
        """Puts someone on file whom the base does not have. Their history is written when the day is finished."""
        for profile in islice(self._passers_by, _MOST_TRIED):
            self.profiles[profile.id] = profile
            history = plan_history(self._chronicle, profile, self._today)
            if self._is_unseen(profile.id) and suits(profile):
                self._added.append(history)
                self._register(profile)
                return profile.id
            del self.profiles[profile.id]
        raise ClinicFull(f"No patient of that sort is left, nor is there one among {_MOST_TRIED:,} new ones.")

    def _register(self, profile: Profile) -> Patient:
        random = self._chronicle.draw("identity", profile.id)
        # Near to the serials of those who registered on the same day.
        place = min(bisect(self._serials, (profile.registered_on, 0)), len(self._serials) - 1)
        serial = max(self._serials[place][1] - random.randint(1, 150), SERIALS.start)
        while serial in self._used_serials:
            serial += 1
        self._used_serials.add(serial)
        home = self.names.household(random)
        patient = draw_identity(random, self.names, profile, serial, home, self._today, shares_phone=True)
        return self._chronicle.keep(patient)

    def write_added_histories(self) -> None:
        write_histories(self._chronicle, self._added, self._today)
