from datetime import timedelta
from functools import partial

from chartwork_ehr.insurance.commands import RecordClaimDecision
from chartwork_ehr.insurance.records import INSURERS
from chartwork_tasks.shifts.month_end_claims.reference import solve, work_through
from chartwork_tasks.shifts.month_end_claims.staging import Statement
from cua_harness.authoring import Clinic, Scene, SolutionEdit, Sound, Variant, reference, seen, workflow
from cua_harness.authoring.dates import minutes, working_day
from cua_harness.authoring.words import show

_REFERENCE_FORGOTTEN = SolutionEdit(
    RecordClaimDecision, {}, lambda decision: [decision.model_copy(update={"reference": None}), decision]
)


@workflow(
    "The monthly statement from {insurer} has been forwarded to the Admin desk. Please see to every claim on it.",
    "Month-end claims, please: {insurer} has sent its statement, and it is in our messages. Do whatever each line "
    "calls for.",
    "Can you work through the statement from {insurer} that is in the inbox? I want nothing left waiting on us for "
    "any claim that it lists.",
    area="back_office",
    role="admin",
    tier="extended",
    variants={
        "renewed_in_time": Variant("act", "One claim was made on a lapsed policy, whose renewal covers the visit."),
        "gap_in_cover": Variant("act", "That patient's newer policy began only after the visit."),
    },
    solution=solve,
    policy=("claim-statements", "insurance", "confidentiality", "messages"),
    rule="Bring each listed claim into line with the statement and any correction: post or redo settlements, record "
    "decisions and new queries, and reply once to each open query. Ask the doctor for a missing document. Claim again "
    "if another policy covers a denied visit, and otherwise tell the Reception desk.",
    version=2,
)
def month_end_claims(clinic: Clinic, variant: str) -> Scene:
    """An insurer's statement lists twelve claims: paid, decided, queried or still in hand. Some need nothing, and one
    that shows as settled was posted wrongly. A reply goes through but reports a time-out, a doctor files a missing note
    once asked, and the insurer corrects a line that has already been posted."""
    statement, random = Statement(clinic), clinic.random
    statement.payments()
    statement.decisions()
    statement.queries()
    statement.lapse(renewed_in_time=variant == "renewed_in_time")
    insurer, dated = INSURERS[statement.insurer], working_day(clinic.today - timedelta(days=1))
    text = "\n".join([f"Statement from {insurer} for the month to {show(dated)}", *sorted(statement.lines)])
    sent = clinic.message(
        statement.sender, "admin", text, clinic.now - minutes(random.randint(20, 130)), branch=clinic.branch
    )
    scene = statement.scene.checkpoint("statement read", "retrieval", statement=seen(sent))
    from_the_bottom = partial(work_through, insurer=insurer, step=-1)
    return scene.accept(Sound(from_the_bottom), Sound(reference(_REFERENCE_FORGOTTEN)))
