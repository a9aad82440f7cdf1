"""What the insurance desk keeps. Every amount is in paise, and nothing here is clinical."""

from datetime import date, datetime
from typing import ClassVar, Literal

from chartwork_ehr.billing.money import money, rupees
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.records import Resource, Row, make_id
from chartwork_ehr.storage.shapes import HL7, LOCAL, Slot, extension, link
from chartwork_ehr.words import show

Insurer = Literal["ashvattha", "kadamba", "neelgiri", "tungabhadra"]
INSURERS: dict[Insurer, str] = {
    "ashvattha": "Ashvattha Health Assurance",
    "kadamba": "Kadamba Mutual Health",
    "neelgiri": "Neelgiri Medicover Trust",
    "tungabhadra": "Tungabhadra General Assurance",
}
"""Invented companies."""
Use = Literal["preauthorization", "claim"]
USES: dict[Use, str] = {"preauthorization": "pre-authorisation", "claim": "claim"}
Stage = Literal["submitted", "queried", "approved", "denied", "settled"]
Document = Literal["consultation_note", "lab_report", "prescription", "invoice"]
Standing = Literal["active", "cancelled"]

_INSURER = {
    "identifier": {"system": f"{LOCAL}/insurer", "value": Slot("insurer")},
    "display": Slot("insurer", INSURERS.__getitem__, lambda _: None),
}
_PROFESSIONAL = {"coding": [{"system": f"{HL7}/claim-type", "code": "professional"}]}
_CANCELLED_FOR = extension("cancellation-reason", valueString=Slot("reason"))
_ENTERED_BY = extension("entered-by", valueReference=link("Practitioner", "author"))


class Coverage(Resource):
    """`active` only means that it was not withdrawn. Whether it is in force depends on the day."""

    noun = "policy"
    readers: ClassVar[tuple[Role, ...]] = ("reception", "admin")

    patient: str
    insurer: Insurer
    number: str
    start: date
    end: date
    sum_insured: int
    status: Standing = "active"
    at: datetime
    reason: str | None = None

    shape = {
        "extension": [
            extension("sum-insured", valueMoney=money("sum_insured")),
            extension("recorded", valueDateTime=Slot("at")),
            _CANCELLED_FOR,
        ],
        "identifier": [{"system": f"{LOCAL}/policy", "value": Slot("number")}],
        "status": Slot("status"),
        "beneficiary": link("Patient", "patient"),
        "period": {"start": Slot("start"), "end": Slot("end")},
        "payor": [_INSURER],
    }

    @property
    def terms(self) -> str:
        return self.number

    def state(self, day: date) -> Literal["in_force", "lapsed", "not_started", "cancelled"]:
        if self.status == "cancelled":
            return "cancelled"
        return "not_started" if day < self.start else "lapsed" if day > self.end else "in_force"

    def label(self) -> str:
        return f"policy {self.number} with {INSURERS[self.insurer]}"


def claim_number(use: Use, *key: object) -> str:
    return f"{'CL' if use == 'claim' else 'PA'}-{int(make_id(*key), 36) % 10**9:09}"


class Claim(Resource):
    """A claim on an invoice, or a request to pre-authorise treatment that a visit advised."""

    noun = "claim"
    readers: ClassVar[tuple[Role, ...]] = ("admin",)

    number: str
    use: Use
    patient: str
    policy: str
    visit: str
    invoice: str | None = None
    preauthorisation: str | None = None
    treatment_date: date
    amount: int
    branch: str
    stage: Stage = "submitted"
    status: Standing = "active"
    author: str
    at: datetime
    remark: str | None = None
    reason: str | None = None

    shape = {
        "extension": [
            extension("visit", valueReference=link("Encounter", "visit")),
            extension("invoice", valueReference=link("Invoice", "invoice")),
            extension("stage", valueCode=Slot("stage")),
            extension("remark", valueString=Slot("remark")),
            _CANCELLED_FOR,
        ],
        "identifier": [{"system": f"{LOCAL}/claim", "value": Slot("number")}],
        "status": Slot("status"),
        "type": _PROFESSIONAL,
        "use": Slot("use"),
        "patient": link("Patient", "patient"),
        "billablePeriod": {"start": Slot("treatment_date")},
        "created": Slot("at"),
        "enterer": link("Practitioner", "author"),
        "provider": {"display": "Chartwork Clinic"},
        "priority": {"coding": [{"system": f"{HL7}/processpriority", "code": "normal"}]},
        "related": [{"claim": link("Claim", "preauthorisation")}],
        "facility": link("Location", "branch"),
        "insurance": [{"sequence": 1, "focal": True, "coverage": link("Coverage", "policy")}],
        "total": money("amount"),
    }

    @property
    def terms(self) -> str:
        return self.number

    @property
    def state(self) -> str:
        return "cancelled" if self.status == "cancelled" else self.stage

    @property
    def link(self) -> str | None:
        """Indexes the claims that still need work, so that listing them reads no others."""
        waiting = self.state in ("submitted", "queried") or (self.state, self.use) == ("approved", "claim")
        return f"open {self.branch}" if waiting else None

    def label(self) -> str:
        return f"{USES[self.use]} {self.number} for {rupees(self.amount)}"


class ClaimResponse(Resource):
    """The insurer's decision. A later one, as on appeal, takes its place."""

    noun = "insurer's decision"
    readers: ClassVar[tuple[Role, ...]] = ("admin",)

    claim: str
    use: Use
    patient: str
    insurer: Insurer
    decision: Literal["approved", "denied"]
    amount: int
    reference: str | None = None
    author: str
    at: datetime
    remark: str | None = None

    shape = {
        "extension": [extension("decision", valueCode=Slot("decision")), _ENTERED_BY],
        "identifier": [{"system": f"{LOCAL}/insurer-reference", "value": Slot("reference")}],
        "status": "active",
        "type": _PROFESSIONAL,
        "use": Slot("use"),
        "patient": link("Patient", "patient"),
        "created": Slot("at"),
        "insurer": _INSURER,
        "request": link("Claim", "claim"),
        "outcome": "complete",
        "disposition": Slot("remark"),
        "total": [
            {"category": {"coding": [{"system": f"{HL7}/adjudication", "code": "benefit"}]}, "amount": money("amount")}
        ],
    }

    @property
    def link(self) -> str:
        return self.claim


class PaymentReconciliation(Resource):
    """What the insurer paid on a claim. `received`, `tds` and `disallowed` add up to the amount claimed."""

    noun = "settlement"
    readers: ClassVar[tuple[Role, ...]] = ("admin",)

    claim: str
    invoice: str
    patient: str
    received: int
    tds: int
    disallowed: int
    reference: str
    paid_on: date
    status: Standing = "active"
    author: str
    at: datetime
    remark: str | None = None
    reason: str | None = None

    shape = {
        "extension": [
            extension("patient", valueReference=link("Patient", "patient")),
            extension("invoice", valueReference=link("Invoice", "invoice")),
            extension("tax-deducted", valueMoney=money("tds")),
            extension("disallowed", valueMoney=money("disallowed")),
            _ENTERED_BY,
            _CANCELLED_FOR,
        ],
        "status": Slot("status"),
        "created": Slot("at"),
        "disposition": Slot("remark"),
        "paymentDate": Slot("paid_on"),
        "paymentAmount": money("received"),
        "paymentIdentifier": {"system": f"{LOCAL}/utr", "value": Slot("reference")},
        "detail": [
            {
                "type": {"coding": [{"system": f"{HL7}/payment-type", "code": "payment"}]},
                "request": link("Claim", "claim"),
            }
        ],
    }

    @property
    def link(self) -> str:
        return self.invoice

    def label(self) -> str:
        return f"settlement of {rupees(self.received)} on {show(self.paid_on)}"


class ClaimQuery(Row):
    """What an insurer has asked about a claim."""

    noun = "insurer's query"
    indexes = (("claim",),)

    claim: str
    patient: str
    branch: str
    text: str
    author: str
    at: datetime

    def label(self) -> str:
        return f"query “{self.text}”"


class QueryReply(Row):
    """`records` are the ids of what went to the insurer, which the sender cannot open."""

    noun = "reply to an insurer"
    indexes = (("claim",),)

    query: str
    claim: str
    patient: str
    visit: str
    attachment: Document
    records: tuple[str, ...]
    author: str
    at: datetime
    remark: str | None = None
