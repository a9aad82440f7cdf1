"""A generated clinic in a file of its own, to look around in."""

from pathlib import Path

from chartwork_ehr.errors import StorageError
from chartwork_ehr.generate.clinic import Clinic, open_state, parts_of
from chartwork_ehr.generate.imaging import add_radiology
from chartwork_ehr.generate.lifelong import ordinary_life
from chartwork_ehr.generate.providers import add_outside_records, add_providers
from chartwork_ehr.generate.quality import fill_flags
from chartwork_ehr.generate.research import add_trials
from chartwork_ehr.generate.wards import fill_wards
from chartwork_ehr.roles import EVERYONE
from chartwork_ehr.staff.records import Account
from chartwork_ehr.staff.signin import store_password
from chartwork_ehr.storage.database import Database, Rows


def standalone_rows(clinic: Clinic) -> Rows:
    """One member of staff in each role, all at one branch, has the role's name as their username."""
    for role in EVERYONE:
        parts_of(clinic).chronicle.keep(clinic.account(clinic.working(role)[0].id).but(username=role))
    for add in (fill_wards, fill_flags, add_providers, add_outside_records, add_radiology, add_trials):
        add(clinic)
    ordinary_life(clinic)
    return clinic.finish(fully_stocked=True)


def generate_clinic(seed: int) -> Database:
    clinic = Clinic(f"standalone {seed}")
    return open_state(clinic.base.image, standalone_rows(clinic))


def create_clinic(file: Path, seed: int) -> None:
    partial = file.with_name(f".{file.name}.partial")
    try:
        with generate_clinic(seed) as database:
            partial.write_bytes(database.image())
        partial.replace(file)
    except OSError as error:
        raise StorageError(f"Cannot create {file}: {error.strerror}.") from None


def set_role_passwords(database: Database, password: str) -> None:
    with database.transaction() as tx:
        for account in tx.find(Account, username=EVERYONE):
            store_password(tx, account.id, password)
