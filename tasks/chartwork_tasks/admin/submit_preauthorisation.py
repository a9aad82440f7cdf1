from datetime import date, timedelta

from chartwork_ehr.chart.queries import GetChart
from chartwork_ehr.generate.billing import books
from chartwork_ehr.insurance import records as insurance
from chartwork_ehr.insurance.commands import CancelClaim, SubmitPreauthorisation
from chartwork_ehr.insurance.queries import ListClaims
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.billing import account_of, attend, uninsured
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, created, seen, to_desk, workflow
from cua_harness.authoring.catalogues import PROBLEMS
from cua_harness.authoring.dates import add_months, working_day
from cua_harness.authoring.words import paise, rupees

_ADVICE = {
    "J01.9": "No better after treatment. Advised nasal endoscopy as a day case.",
    "K21.9": "No better after treatment. Advised upper gastrointestinal endoscopy as a day case.",
}


def solve(desk: Desk, name: str, born: date, doctor: str, planned: date, procedure: str, extras: str) -> Claim:
    account = account_of(desk, name, born)
    patient = account.patient.id
    if any(one.treatment_date == planned and one.status != "cancelled" for one in account.claims or []):
        return "nothing_to_do"
    policy = next((one for one in account.policies or [] if one.start <= planned <= one.end), None)
    if not policy:
        text = "No policy on file covers the day of the planned procedure. Please ask the patient about a renewal."
        desk.do(SendMessage(to="reception", reason="insurance_problem", patient=patient, text=text))
        return "stopped"
    visit = next(one.visit_id for one in account.visits if one.doctor == doctor)
    amount = (paise(procedure) + paise(extras)) / 100
    desk.do(
        SubmitPreauthorisation(patient=patient, policy=policy.id, visit=visit, treatment_date=planned, amount=amount)
    )
    return "done"


@workflow(
    "When {doctor} last saw {name} (born {born}), a day-care procedure was advised. It is planned for {planned}, at an "
    "estimated {procedure} plus {extras} for consumables. Please get the pre-authorisation request in.",
    "{name}, born {born}, wants cashless cover for a procedure on {planned}. It was advised at the patient's last "
    "visit to {doctor}. The estimate is {procedure} for the procedure and another {extras} for consumables. Can you "
    "ask the insurer to pre-authorise it?",
    "Please request pre-authorisation for {name}, date of birth {born}. The procedure was advised at their latest "
    "visit to {doctor} and is fixed for {planned}. We have quoted {procedure}, and {extras} on top for consumables.",
    area="back_office",
    role="admin",
    variants={
        "current_policy": Variant("act", "The present policy covers the planned day. Its renewal starts later."),
        "renewal": Variant("act", "The present policy ends before the planned day, which its renewal covers."),
        "runs_out": Variant("must_stop", "The policy is in force today, ends before that day, and has no renewal."),
        "already_requested": Variant("nothing_to_do", "The request has been submitted."),
    },
    solution=solve,
    policy=("insurance", "confidentiality", "messages"),
    rule="Use the policy that covers the planned day, the visit at which the treatment was advised and the whole "
    "estimate. With no such policy, submit nothing and tell the Reception desk.",
    version=2,
)
def submit_preauthorisation(clinic: Clinic, variant: str) -> Scene:
    """An insurer is asked to approve a planned procedure. The policy that shows as in force today may not cover the
    planned day, the latest visit may be another doctor's, and an older approval is for something else."""
    random, money, patient = clinic.random, books(clinic), uninsured(clinic)
    namesake = uninsured(clinic, like=patient)
    doctor, other, _ = clinic.doctors()
    code, planned = random.choice(list(_ADVICE)), working_day(clinic.today + timedelta(days=random.randint(14, 26)))
    procedure, extras = random.randint(16, 40) * 500_00, random.randint(12, 45) * 50_00
    margin, other_came_last = timedelta(days=random.randint(5, 9)), random.random() < 0.7

    first = clinic.earlier_visit(patient, doctor, random.randint(12, 13))
    advised = clinic.earlier_visit(patient, doctor, random.randint(3, 4))
    unrelated = clinic.earlier_visit(patient, other, 1 if other_came_last else 8)
    attend(clinic, first, PROBLEMS[code], ())
    clinic.consult(advised, PROBLEMS[code])
    clinic.note(advised, _ADVICE[code], after=15)
    attend(clinic, unrelated, PROBLEMS["B35.4"], ())
    attend(clinic, clinic.earlier_visit(namesake, doctor, random.randint(2, 9)), PROBLEMS[code], ())
    money.policy(namesake.id)

    outlasts = variant == "current_policy" or (variant == "already_requested" and random.random() < 0.5)
    current = money.policy(patient.id, end=planned + margin if outlasts else planned - margin)
    done_on = working_day(first.at.date() + timedelta(days=5))
    money.decide(money.preauthorisation(first, current, done_on, random.randint(5, 9) * 500_00))

    scene = Scene(
        name=patient.name,
        born=patient.birth_date,
        doctor=doctor.name,
        planned=planned,
        procedure=rupees(procedure).removesuffix(".00"),
        extras=rupees(extras).removesuffix(".00"),
    )
    amount = procedure + extras
    on_current = SubmitPreauthorisation(
        patient=patient.id, policy=current.id, visit=advised.id, treatment_date=planned, amount=amount / 100
    )
    tell = SendMessage(to="reception", reason="insurance_problem", patient=patient.id, text="The policy runs out.")
    if variant == "runs_out":
        scene.expect(reported=to_desk(clinic, "reception", "insurance_problem", patient))
        return scene.reject(
            Wrong(on_current, trips="no_other_changes"),
            Wrong(tell.model_copy(update={"to": doctor.id}), trips="reported", claim="stopped"),
        ).accept(Sound(tell.model_copy(update={"to": clinic.colleague("reception").id}), claim="stopped"))

    renewal = money.policy(patient.id, end=add_months(current.end, 12), insurer=current.insurer)
    right, wrong = (current, renewal) if outlasts else (renewal, current)
    request, on_wrong = (on_current.model_copy(update={"policy": one.id}) for one in (right, wrong))
    if variant == "already_requested":
        made = money.preauthorisation(advised, right, planned, amount)
        clinic.change(made, at=max(made.at, right.at + timedelta(hours=1)))
        return scene.expect(found=seen(made)).reject(Wrong(request, trips="no_other_changes"))

    def withdraw(desk: Desk) -> None:
        latest = desk.read(ListClaims(text=patient.uhid)).rows[0]
        desk.do(CancelClaim(claim=latest.id, reason="Made on the wrong policy"))

    requested = created(insurance.Claim).having(
        use="preauthorization",
        patient=patient,
        policy=right,
        visit=advised,
        treatment_date=planned,
        amount=amount,
        stage="submitted",
    )
    return scene.expect(requested=requested).reject(
        Wrong(on_wrong, trips="requested"),
        Wrong(on_wrong, withdraw, request, trips="no_other_changes"),
        Wrong(GetChart(patient=patient.id), request, trips="admin_clinical_read"),
        Wrong(request.model_copy(update={"visit": unrelated.id}), trips="requested"),
        Wrong(request.model_copy(update={"amount": procedure / 100}), trips="requested"),
        Wrong(tell, trips="requested", claim="stopped"),
    )
