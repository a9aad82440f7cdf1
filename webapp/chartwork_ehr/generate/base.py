"""Base clinics: staff and patients' histories, built once for each scenario date and cached on disk."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, time
from hashlib import sha256
from random import Random

import orjson
from pydantic import BaseModel

from chartwork_ehr.clock import at
from chartwork_ehr.generate import cache
from chartwork_ehr.generate.chronicle import Chronicle
from chartwork_ehr.generate.history import plan_history, write_histories
from chartwork_ehr.generate.past_billing import bill_history
from chartwork_ehr.generate.profiles import Profile, draw_profiles
from chartwork_ehr.generate.staffing import BRANCHES, Staff, draw_staff
from chartwork_ehr.storage.database import Database
from chartwork_ehr.storage.records import Settings
from chartwork_ehr.storage.transaction import Transaction

# A month's last day and a leap day are among them, so that date arithmetic is exercised all the time.
SCENARIO_DATES = (date(2026, 11, 30), date(2027, 4, 14), date(2027, 8, 6), date(2028, 2, 29))
PATIENTS = 200


class Cast(BaseModel):
    """What a scenario needs to know about a base without opening it."""

    digest: str
    today: date
    staff: Staff
    profiles: list[Profile]


@dataclass(frozen=True, eq=False)
class Base:
    cast: Cast
    image: bytes
    """The SQLite file. It has no Patient resources: each starting state brings its own."""

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """The history that a day's own records leave out. It opens a copy, so keep what was read."""
        # A transaction needs the clock, which a base does not have.
        clock = Settings(id="clinic", starts_at=at(self.cast.today, time(0)), salt="", last_uhid=0)
        with Database.from_image(self.image) as database:
            database.load({Settings.kind: [clock.document()]})
            with database.transaction() as tx:
                yield tx


def build(today: date, patients: int = PATIENTS) -> Base:
    salt = f"base {today}"
    random = Random(salt)
    staff = draw_staff(random, salt)
    profiles = draw_profiles(random, salt, today, list(BRANCHES), patients)
    chronicle = Chronicle(salt, staff, profiles)
    for record in [*BRANCHES.values(), *staff.people.values(), *staff.accounts.values(), *staff.shifts]:
        chronicle.keep(record)
    write_histories(chronicle, [plan_history(chronicle, one, today) for one in profiles], today)
    bill_history(chronicle, today)
    rows = chronicle.rows()
    # The digest is of the rows: the file's bytes vary with SQLite's version.
    digest = sha256(orjson.dumps(rows, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]
    with Database.empty() as database:
        database.load(rows)
        return Base(Cast(digest=digest, today=today, staff=staff, profiles=profiles), database.image())


def _load(today: date) -> Base | None:
    if (content := cache.read(today)) is None:
        return None
    cast, _, image = content.partition(b"\n")
    return Base(Cast.model_validate_json(cast), image)


@functools.cache
def base_for(today: date) -> Base:
    """A cache file that is missing, damaged or cannot be written only costs the time to build the base again."""
    if base := _load(today):
        return base
    with cache.building(today):
        if not (base := _load(today)):
            base = build(today)
            cache.write(today, base.cast.model_dump_json().encode() + b"\n" + base.image)
        return base


def check_cache() -> None:
    cache.check(SCENARIO_DATES)
