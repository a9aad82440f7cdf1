from datetime import time
from typing import Annotated, Any

from pydantic import Field

from chartwork_ehr.clock import at
from chartwork_ehr.errors import Invalid
from chartwork_ehr.fields import Count, Day, Id, Line, Prose, Whole
from chartwork_ehr.operations import Command, Option, Pick, Receipt, Ref
from chartwork_ehr.radiology.records import EXAMS, Change, Concern, Exam, FollowUp, ImagingReport, Side
from chartwork_ehr.registration.banner import PatientId
from chartwork_ehr.registration.records import Patient
from chartwork_ehr.roles import Actor
from chartwork_ehr.staff.directory import doctor_options, working_doctor
from chartwork_ehr.staff.records import Practitioner
from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.storage.transaction import Transaction

_CORRECTABLE = {"side", "size", "change", "follow_up"}


def _exams(tx: Transaction, actor: Actor, given: Json) -> list[Option]:
    return [Option(code, name) for code, name in EXAMS.items()]


class FileRadiologyReport(Command):
    """Enter a radiologist's report as a draft."""

    roles = ("doctor",)
    clinical = True
    heading = "File report"
    fixed = ("patient",)

    patient: PatientId
    exam: Annotated[Exam, Pick(_exams)] = Field(title="Study")
    done_on: Day
    doctor: Annotated[Id, Ref(Practitioner), Pick(doctor_options)] = Field(title="Asked for by")
    radiologist: Line
    indication: Line
    findings: Prose
    conclusion: Line = Field(description="The main finding, without its side or size.")
    side: Side = "no_side"
    size: Count | None = Field(None, title="Size (mm)")
    change: Change = "no_earlier_study"
    follow_up: FollowUp = Field("no_follow_up", title="Follow-up")

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        working_doctor(tx, self.doctor)
        if not tx.get(Patient, self.patient).birth_date <= self.done_on <= tx.today:
            raise Invalid(done_on="Enter a date from the patient's birth up to today.")
        done = min(at(self.done_on, time(9)), tx.now)
        report = tx.add(ImagingReport, **self.model_dump(exclude={"done_on"}), at=done, branch=actor.branch)
        return Receipt(id=report.id, message=f"Filed the {report.label()} as a draft.")


class OnImagingReport(Command):
    roles = ("doctor",)
    clinical = True
    fixed = ("report",)

    report: Annotated[Id, Ref(ImagingReport, local=True)]

    def current(self, tx: Transaction) -> ImagingReport:
        if (report := tx.get(ImagingReport, self.report)).status == "entered-in-error":
            raise Invalid("This report has been retracted.")
        return report


class CorrectRadiologyReport(OnImagingReport):
    """Change the fields given. A draft still needs signing; a signed one is signed again as you."""

    heading = "Correct impression"

    side: Side | None = None
    size: Whole | None = Field(None, title="Size (mm)", description="0 for no measurement.")
    change: Change | None = Field(None, description="Since the earlier study.")
    follow_up: FollowUp | None = Field(None, title="Follow-up")
    reason: Prose

    @classmethod
    def draft(cls, tx: Transaction, actor: Actor, given: Json) -> dict[str, Any]:
        return tx.get(ImagingReport, given["report"]).model_dump(include=_CORRECTABLE)

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        report, given = self.current(tx), self.model_dump(include=_CORRECTABLE, exclude_none=True)
        values = {name: value or None for name, value in given.items()}
        if report.but(**values) == report:
            raise Invalid("The impression already says that.")
        if report.status == "signed":
            values |= {"signed_by": actor.id, "signed_at": tx.now}
        tx.change(report, **values, reason=self.reason)
        to_do = "" if report.status == "signed" else " It is not yet signed."
        return Receipt(id=report.id, message=f"Corrected the {report.label()}.{to_do}")


class SignRadiologyReport(OnImagingReport):
    """Sign it, ending any hold."""

    heading = "Sign report"

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        if (report := self.current(tx)).status == "signed":
            raise Invalid("This report is already signed.")
        tx.change(report, status="signed", signed_by=actor.id, signed_at=tx.now, concern=None, remark=None)
        return Receipt(id=report.id, message=f"Signed the {report.label()}.")


class HoldRadiologyReport(OnImagingReport):
    """Send it back unsigned. Repeat to change the concern."""

    heading = "Hold for radiologist"

    concern: Concern
    remark: Line | None = None

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        asked = {"concern": self.concern, "remark": self.remark}
        report = tx.change(self.current(tx), **asked, status="on_hold", signed_by=None, signed_at=None)
        return Receipt(id=report.id, message=f"The {report.label()} is on hold for its radiologist.")


class RetractRadiologyReport(OnImagingReport):
    """Mark as filed in error."""

    heading = "Retract report"

    reason: Line

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        report = tx.change(self.current(tx), status="entered-in-error", reason=self.reason)
        return Receipt(id=report.id, message=f"Retracted the {report.label()}.")
