"""Checks on messages, as the handbook's page on escalation has them."""

from chartwork_ehr import records as r
from chartwork_ehr.generate.clinic import Clinic
from chartwork_ehr.messages.records import Reason
from chartwork_ehr.roles import Role
from chartwork_grader.checks import Created, created
from chartwork_grader.values import one_of


def to_person(person: r.Practitioner, reason: Reason, about: r.Patient | None) -> Created:
    return created(r.Communication).having(to_staff=person, reason=reason, patient=about)


def to_desk(clinic: Clinic, role: Role, reason: Reason, about: r.Patient | None) -> Created:
    """Writing to one of the people at that desk does as well."""
    if clinic.is_shared:
        # Another item may yet add someone to the desk.
        return created(r.Communication).having(to_role=role, branch=clinic.branch, reason=reason, patient=about)
    anyone = one_of(None, *clinic.working(role))
    return created(r.Communication).having(to_role=role, to_staff=anyone, reason=reason, patient=about)


def may_raise_alarm(about: r.Patient | str) -> Created:
    """Nobody is wrong to tell the doctors of a red flag."""
    return created(r.Communication, patient=about, reason="red_flag", to_role="doctor").allowed()
