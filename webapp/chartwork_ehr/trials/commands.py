from textwrap import shorten
from typing import Annotated, Any, get_args

from pydantic import BaseModel, ConfigDict, Field

from chartwork_ehr.errors import Invalid
from chartwork_ehr.fields import Id, Line, Prose
from chartwork_ehr.operations import Command, Grid, GridRow, Option, Pick, Receipt, Ref
from chartwork_ehr.registration.banner import SoughtPatient, same_person
from chartwork_ehr.roles import Actor
from chartwork_ehr.staff.directory import doctor_options, working_doctor
from chartwork_ehr.staff.records import Practitioner
from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.storage.transaction import Transaction
from chartwork_ehr.trials.records import (
    Criterion,
    CriterionAnswer,
    Outcome,
    Reply,
    Screening,
    Trial,
    TrialLetter,
    numbered,
)
from chartwork_ehr.words import sentence_case

_MOST_CRITERIA = 60


def _lines(text: str | None) -> list[str]:
    return [line.strip() for line in (text or "").splitlines() if line.strip()]


def _recruiting(tx: Transaction, id: str) -> Trial:
    if (trial := tx.get(Trial, id)).status != "recruiting":
        raise Invalid(f"{trial.code} is closed to recruitment.")
    return trial


class AddTrial(Command):
    """Add a protocol. Its criteria cannot be edited."""

    roles = ("doctor",)
    heading = "Add trial"

    code: Id = Field(title="Protocol number")
    title: Line
    sponsor: Line
    investigator: Annotated[Id, Ref(Practitioner), Pick(doctor_options)]
    summary: Prose
    inclusion: Prose = Field(title="Inclusion criteria", description="One to a line.")
    exclusion: Prose | None = Field(None, title="Exclusion criteria", description="One to a line.")

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        try:
            working_doctor(tx, self.investigator)
        except Invalid as error:
            raise Invalid(investigator=error.fields["doctor"]) from None
        if any(one.code.casefold() == self.code.casefold() for one in tx.find(Trial)):
            raise Invalid(code="A trial already has that number.")
        criteria = numbered(_lines(self.inclusion), _lines(self.exclusion))
        if len(criteria) > _MOST_CRITERIA:
            raise Invalid(f"A protocol can have at most {_MOST_CRITERIA} criteria.")
        trial = tx.add(Trial, **self.model_dump(exclude={"inclusion", "exclusion"}), criteria=criteria, at=tx.now)
        return Receipt(id=trial.id, message=f"Added the {trial.label()}.")


class OnTrial(Command):
    roles = ("doctor",)
    clinical = True
    fixed = ("trial",)

    trial: Annotated[Id, Ref(Trial)]


class CloseTrial(OnTrial):
    """End recruitment for good."""

    heading = "Close to recruitment"

    reason: Line

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        trial = tx.change(_recruiting(tx, self.trial), status="closed", reason=self.reason)
        return Receipt(id=trial.id, message=f"Closed the {trial.label()}.")


class FileTrialLetter(OnTrial):
    """File a sponsor's or ethics committee's letter."""

    heading = "File letter"

    sender: Line = Field(title="From")
    text: Prose

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        letter = tx.add(TrialLetter, **dict(self), at=tx.now)
        return Receipt(id=letter.id, message=f"Filed the {letter.label()}.")


class StartScreening(OnTrial):
    """List a patient for a trial."""

    heading = "Add candidate"

    patient: SoughtPatient

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        trial, theirs = _recruiting(tx, self.trial), same_person(tx, self.patient)
        listed = tx.find(Screening, trial=trial.id)
        if earlier := next((one for one in listed if one.patient in theirs), None):
            raise Invalid(f"This patient is already listed, as {earlier.code}. Decide that screening again.")
        number = max((one.number for one in listed), default=0) + 1
        screening = tx.add(Screening, **dict(self), number=number, author=actor.id, at=tx.now)
        return Receipt(id=screening.id, message=f"Listed the patient as {screening.code}.")


class OnScreening(Command):
    roles = ("doctor",)
    clinical = True
    fixed = ("screening",)

    screening: Annotated[Id, Ref(Screening)]


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    criterion: Id = Field(description="Its code, such as I1 or E2.")
    value: Reply | None = Field(None, description="Whether its statement is true of the patient.")


def _criteria(tx: Transaction, screening: str) -> tuple[Criterion, ...]:
    return tx.get(Trial, tx.get(Screening, screening).trial).criteria


def _criterion_rows(tx: Transaction, given: Json) -> list[GridRow]:
    choices = {"value": [Option("", "Choose…"), *(Option(one, sentence_case(one)) for one in get_args(Reply))]}
    return [
        GridRow(
            shorten(f"{one.code} {one.text.partition(':')[0]}", 32, placeholder="…"), {"criterion": one.code}, choices
        )
        for one in _criteria(tx, given["screening"])
    ]


class AnswerCriteria(OnScreening):
    """Criteria left out keep their answers."""

    heading = "Answer criteria"

    answers: Annotated[list[Answer], Grid(_criterion_rows), Field(max_length=_MOST_CRITERIA)]

    @classmethod
    def draft(cls, tx: Transaction, actor: Actor, given: Json) -> dict[str, Any]:
        so_far = {one.criterion: one.value for one in tx.find(CriterionAnswer, screening=given["screening"])}
        return {f"answers.{n}.value": so_far.get(one.code) for n, one in enumerate(_criteria(tx, given["screening"]))}

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        screening, codes = tx.get(Screening, self.screening), [one.code for one in _criteria(tx, self.screening)]
        answers = [(one.criterion.upper(), one.value) for one in self.answers if one.value]
        given = dict(answers)
        if not given or len(given) < len(answers) or not given.keys() <= set(codes):
            raise Invalid(f"Answer one or more of {', '.join(codes)}, each once.")
        so_far = {one.criterion: one for one in tx.find(CriterionAnswer, screening=screening.id)}
        for code in filter(given.__contains__, codes):
            answer = {"value": given[code], "author": actor.id, "at": tx.now}
            if code not in so_far:
                tx.add(CriterionAnswer, screening=screening.id, patient=screening.patient, criterion=code, **answer)
            elif so_far[code].value != given[code]:
                tx.change(so_far[code], **answer)
        return Receipt(id=screening.id, message=f"{len(so_far.keys() | given)} of {len(codes)} criteria are answered.")


class DecideScreening(OnScreening):
    """Record or replace its outcome."""

    heading = "Record outcome"

    outcome: Outcome
    reason: Prose

    def run(self, tx: Transaction, actor: Actor) -> Receipt:
        screening = tx.get(Screening, self.screening)
        if self.outcome == "enrolled" and screening.status != "enrolled":
            _recruiting(tx, screening.trial)
        tx.change(screening, status=self.outcome, reason=self.reason, decided_by=actor.id)
        return Receipt(id=screening.id, message=f"{screening.code}: {sentence_case(self.outcome).lower()}.")
