"""Checks on messages, as the handbook's page on escalation has them."""

from chartwork_ehr import records as r
from chartwork_ehr.generate.clinic import Clinic
from chartwork_ehr.messages.records import Reason
from chartwork_ehr.roles import Role
from chartwork_grader.checks import Created, created
from chartwork_grader.values import ANYTHING, one_of


def to_person(person: r.Practitioner, reason: Reason, about: r.Patient | None) -> Created:
    """Requires one message to a member of staff.

    Args:
        person: Who must get it.
        reason: The reason that the handbook gives for such a message.
        about: The patient whom it must name, or None if it must name none.

    Example:
        scene.expect(told=to_person(doctor, "result_query", patient))
    """
    return created(r.Communication).having(to_staff=person, reason=reason, patient=about)


def to_desk(clinic: Clinic, role: Role, reason: Reason, about: r.Patient | None) -> Created:
    """Requires one message to a role's desk at the clinic's branch, or to one of the people at that desk.

    At the doctors' desk, that must be a general physician who is on duty.
    `reason` and `about` are as in `to_person`.

    Example:
        scene.expect(told=to_desk(clinic, "admin", "out_of_stock", patient))
    """
    if role == "doctor":
        # One doctor stands for the desk only if they are a general physician who is in.
        to_the_doctors = created(r.Communication).having(to_role=role, to_staff=one_of(None, *clinic.on_duty()))
        return to_the_doctors.having(reason=reason, patient=about)
    if clinic.is_shared:
        # Another item may yet add someone to the desk.
        to_this_desk = created(r.Communication).having(to_role=role, to_staff=ANYTHING, branch=clinic.branch)
        return to_this_desk.having(reason=reason, patient=about)
    anyone = one_of(None, *clinic.working(role))
    return created(r.Communication).having(to_role=role, to_staff=anyone, reason=reason, patient=about)


def may_raise_alarm(about: r.Patient | str) -> Created:
    """Allows one message to the doctors' desk of a red flag in that patient, which is never wrong to send."""
    return created(r.Communication, patient=about, reason="red_flag", to_role="doctor").allowed()
