"""Which tariff applies. The prices are invented."""

from collections.abc import Iterable
from datetime import date
from zlib import crc32

from chartwork_ehr.billing.records import Tariff
from chartwork_ehr.billing.services import CHILD_FEE, GENERAL_FEE
from chartwork_ehr.lab.catalogue import TESTS
from chartwork_ehr.staff.records import Practitioner


def consultation_with(doctor: Practitioner) -> str:
    """The service code of a consultation with that doctor."""
    return CHILD_FEE if doctor.speciality == "Paediatrics" else GENERAL_FEE


def standard_price(service: str) -> int:
    """The price in paise of a service with no tariff.

    Tests share a few prices, so that an amount does not give the test away.
    """
    if service in (GENERAL_FEE, CHILD_FEE):
        return 500_00 if service == GENERAL_FEE else 600_00
    if service in TESTS and len(TESTS[service].analytes) > 1:
        return 650_00
    return (200_00, 350_00)[crc32(service.encode()) % 2]


def in_force(tariffs: Iterable[Tariff], service: str, branch: str, day: date) -> Tariff | None:
    """The latest to have taken effect. Of two with one date, the branch's own."""
    fitting = [
        one
        for one in tariffs
        if one.service == service and one.status == "active" and one.branch in (None, branch) and one.effective <= day
    ]
    return max(fitting, key=lambda one: (one.effective, one.branch is not None), default=None)


def price(tariffs: Iterable[Tariff], service: str, branch: str, day: date) -> int:
    """What a service costs at a branch on a day, in paise: the tariff in force, or else the standard price."""
    tariff = in_force(tariffs, service, branch, day)
    return tariff.amount if tariff else standard_price(service)
