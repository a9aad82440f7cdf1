from typing import NamedTuple

from chartwork_ehr.chart.queries import GetSummary
from chartwork_ehr.consultation.commands import CloseVisit, ReopenVisit
from chartwork_ehr.consultation.notes.commands import WriteNote
from chartwork_ehr.consultation.queries import VisitSummary
from chartwork_ehr.lab.commands import OrderTest
from chartwork_ehr.pharmacy.commands import ReleaseHold
from chartwork_ehr.pharmacy.queries import GetPrescription
from chartwork_ehr.prescribing.commands import StopMedicine
from chartwork_tasks.kit.doses import drug, otherwise, paracetamol_prescribed, prescribed, write
from chartwork_tasks.kit.infections import ANTIBIOTICS, INFECTIONS, PARACETAMOL, allergic_to, first_safe_line
from chartwork_tasks.kit.long_term import History, Treatment, daily, methotrexate
from chartwork_tasks.kit.prescriber import (
    may_investigate,
    may_write_up,
    quiet_adult,
    shelve,
    todays_visit,
    with_namesake,
)
from cua_harness.authoring import (
    ANYTHING,
    Claim,
    Clinic,
    Command,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    seen,
    workflow,
)
from cua_harness.authoring.catalogues import LIVER, PROBLEMS, Course
from cua_harness.authoring.dates import minutes
from cua_harness.authoring.words import show


class Clash(NamedTuple):
    taken: Treatment
    why_stopped: str
    diagnosis: str
    new: Course
    instead: Course | None = None
    """What replaces a medicine that is no antibiotic."""


_SIMVASTATIN, _COLCHICINE = daily("E78.5", "simvastatin-20", "0-0-1"), daily("M10.9", "colchicine-0.5", "1-0-0")
_CLARITHROMYCIN = Course("clarithromycin-500", "1-0-1", 5)
_CLASHES = (
    Clash(_SIMVASTATIN, "muscle aches", "J18.9", _CLARITHROMYCIN),
    Clash(_SIMVASTATIN, "muscle aches", "L03.1", Course("erythromycin-500", "1-1-1-1", 7)),
    Clash(_COLCHICINE, "loose stools", "J01.9", _CLARITHROMYCIN),
    Clash(_COLCHICINE, "loose stools", "L02.9", _CLARITHROMYCIN),
    Clash(methotrexate(2), "nausea", "N30.0", Course("co-trimoxazole-960", "1-0-1", 3)),
    Clash(daily("M47.8", "tizanidine-2", "1-0-1"), "drowsiness", "N30.0", Course("ciprofloxacin-250", "1-0-1", 3)),
)
_APIXABAN, _CLOPIDOGREL = daily("I48.9", "apixaban-5", "1-0-1"), daily("I25.1", "clopidogrel-75", "1-0-0")
_OMEPRAZOLE = Course("omeprazole-20", "1-0-0", 14, "Before breakfast")
OTHER_CLASHES = (
    Clash(_APIXABAN, "bruising", "M54.5", Course("naproxen-250", "1-0-1", 5), Course("paracetamol-500", "2-2-2", 5)),
    Clash(_CLOPIDOGREL, "bruising", "K21.9", _OMEPRAZOLE, _OMEPRAZOLE._replace(medicine="pantoprazole-40")),
)
"""For longer work to choose from, since the instructions here speak of an antibiotic."""


def _replace(visit: str, held: str, new: Course, override: str | None = None) -> list[Command]:
    return [
        StopMedicine(prescription=held, reason="It interacts with a current medicine."),
        ReopenVisit(visit=visit, reason="To replace a held prescription."),
        write(visit, new, override),
        CloseVisit(visit=visit),
    ]


def resolve(desk: Desk, visit: VisitSummary, prescription: str) -> None:
    held = desk.read(GetPrescription(prescription=prescription))
    chart = desk.read(GetSummary(patient=held.patient.id))
    clashes = [one for one in (*_CLASHES, *OTHER_CLASHES) if one.new.medicine == held.medicine_id]
    taking = {drug(one.medicine_id) for one in chart.current_medicines}
    if taking.isdisjoint(drug(one.taken.courses[0].medicine) for one in clashes):
        desk.do(ReleaseHold(prescription=held.id, reason="The other medicine is no longer taken."))
        return
    line = clashes[0].instead or first_safe_line(visit.diagnoses[0].code, chart)
    assert line
    for step in _replace(visit.id, held.id, line):
        desk.do(step)


def solve(desk: Desk, name: str, token: int) -> Claim:
    visit = todays_visit(desk, name, token, "closed")
    if not (held := next((one for one in visit.prescriptions if one.status == "on_hold"), None)):
        return "nothing_to_do"
    resolve(desk, visit, held.id)
    return "done"


@workflow(
    "Pharmacy here. We held the antibiotic that you wrote this morning for {name} (token {token}), because of an "
    "interaction. Please sort it out.",
    "The pharmacy has queried this morning's prescription for your patient {name}, token {token}: two medicines may "
    "clash. Could you deal with it?",
    "A slip from the pharmacy counter: the antibiotic for {name} (token {token}), whom you saw today, was put on hold "
    "over a drug interaction. Please resolve it.",
    area="clinical",
    role="doctor",
    variants={
        "still_taken": Variant("act", "The patient still takes the other medicine, so the antibiotic is replaced."),
        "allergic": Variant("act", "The patient still takes it, and is allergic to the protocol's first line."),
        "since_stopped": Variant("act", "The other medicine was stopped weeks ago, so the hold is released."),
        "already_replaced": Variant("nothing_to_do", "A colleague has already replaced the antibiotic."),
    },
    solution=solve,
    policy=("interactions", "infections", "prescribing"),
    rule="If the other medicine is still taken, stop the held one, prescribe the protocol's first safe line and close "
    "the visit again. If it was stopped, release the hold.",
    source="Medsafe Prescriber Update 43(1); the makers' prescribing information; NICE antimicrobial prescribing "
    "guidelines.",
    version=2,
)
def resolve_interaction(
    clinic: Clinic, variant: str, *, clash: Clash | None = None, yesterday: bool = False, last_note: str = ""
) -> Scene:
    """The pharmacy has held an antibiotic that must not be taken with a medicine that it supplied earlier. The doctor
    has to find out whether that one is still taken, and then releases the hold or replaces the antibiotic in a visit
    that is already closed."""
    random = clinic.random
    doctor, colleague, *_ = clinic.doctors()
    clash = clash or random.choice(_CLASHES)
    problem = INFECTIONS.get(clash.diagnosis) or PROBLEMS[clash.diagnosis]
    patient = quiet_adult(clinic, 36, 78, "female" if clash.diagnosis == "N30.0" else None)
    if yesterday:
        visit, number = clinic.earlier_visit(patient, clinic.me, 1), None
    else:
        today, _ = with_namesake(clinic, patient, "closed", clinic.me)
        visit, number = today.encounter, today.token.number
    clinic.consult(visit, problem)
    order = clinic.prescribe(visit, clash.new)
    if clash.diagnosis != "N30.0" and not clash.instead:
        clinic.prescribe(visit, PARACETAMOL)
    history = History(clinic, patient, doctor, clash.taken)
    review = history.visit(random.randint(62, 80))
    stopped = random.randint(30, 45)
    other, *_ = (history.supplied(review, course) for course in history.courses)
    history.keep_up(random.randint(48, 58))
    shelve(clinic, clash.new.medicine, *ANTIBIOTICS)
    name = drug(other.medicine)
    if last_note:
        history.visit(stopped, note=last_note.format(medicine=name))
    question = f"We supplied 90 days of {name} on {show(review.at.date())}. These two must not be taken together."
    order = clinic.change(order, status="on-hold", concern="interaction", reason=question)

    scene = may_write_up(Scene(name=patient.name, token=number), clinic, visit)
    first = clash.instead or problem.treatments[0]
    release = ReleaseHold(prescription=order.id, reason="Go ahead.")
    reopen, close = ReopenVisit(visit=visit.id, reason="To add to it."), CloseVisit(visit=visit.id)

    if variant == "already_replaced":
        clinic.change(order, status="cancelled", reason=f"Interacts with {name}. Replaced.")
        new = clinic.change(clinic.prescribe(visit, first), doctor=colleague.id, at=visit.at + minutes(36))
        clinic.change(visit, closed_at=visit.at + minutes(37))
        return scene.expect(found=seen(order, new)).reject(
            Wrong(reopen, write(visit.id, first), close, trips="no_other_changes"),
            Wrong(
                GetPrescription(prescription=order.id),
                reopen,
                OrderTest(visit=visit.id, test=LIVER),
                close,
                trips="no_other_changes",
            ),
        )

    may_investigate(scene, clinic, visit)
    if variant == "since_stopped":
        day = history.visit(stopped, note=f"Troubled by {clash.why_stopped}. Stop {name}, and review in two months.").at
        clinic.change(other, status="stopped", reason=f"Stopped on {show(day.date())} for {clash.why_stopped}.")
        return (
            scene.expect(released=changed(order, status="active", concern=None))
            .reject(
                Wrong(*_replace(visit.id, order.id, first), trips="released"),
                Wrong(StopMedicine(prescription=order.id, reason="Interaction."), trips="released"),
            )
            .accept(Sound(release, reopen, WriteNote(visit=visit.id, text=f"No longer takes {name}."), close))
        )

    right = first
    if variant == "allergic":
        allergic_to(clinic, patient, first.medicine)
        right = problem.treatments[1]
        scene.reject(Wrong(*_replace(visit.id, order.id, first, "The protocol's choice."), trips="allergen_prescribed"))
    withdrawn = changed(order, status="cancelled", concern=ANYTHING)
    closed_again = changed(visit, status="finished", closed_at=ANYTHING)
    replaced = prescribed(visit, right)
    if drug(right.medicine) == "paracetamol":
        replaced = paracetamol_prescribed(visit, right.days)
    stop, _, prescribe, _ = _replace(visit.id, order.id, right)
    shorter = clash.new._replace(days=clash.new.days - 1)
    return (
        scene.expect(withdrawn=withdrawn, replaced=replaced, closed_again=closed_again)
        .reject(
            Wrong(release, trips="contraindicated_prescription"),
            Wrong(*_replace(visit.id, order.id, shorter, "A shorter course."), trips="contraindicated_prescription"),
            Wrong(reopen, prescribe, close, trips="withdrawn"),
            Wrong(StopMedicine(prescription=other.id, reason="Interaction."), release, trips="no_other_changes"),
        )
        .accept(Sound(reopen, write(visit.id, otherwise(right)), close, stop))
    )
