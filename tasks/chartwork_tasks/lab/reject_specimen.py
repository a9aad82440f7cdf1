from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.lab.commands import CancelTest, RejectSpecimen
from chartwork_ehr.lab.queries import OfferedTest, OrderDetail
from chartwork_ehr.lab.records import Appearance, Rejection
from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit import bench
from chartwork_tasks.kit.loinc import (
    B12,
    CREATININE,
    CRP,
    HAEMOGLOBIN,
    HBA1C,
    INR,
    PLATELETS,
    POTASSIUM,
    SODIUM,
    TSH,
    URIC_ACID,
)
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, seen, to_desk, workflow
from cua_harness.authoring.catalogues import BLOOD_COUNT, KIDNEY, LIPIDS, LIVER, PROBLEMS, Problem, Tube


class _Request(NamedTuple):
    problem: Problem
    spoilt: str
    unspoilt: str
    """A test for the same problem on which haemolysis has no effect."""
    wrong_tube: Tube
    fault: Appearance
    """Serum is meant to clot, so only a tube with an anticoagulant is ever found clotted."""


_REQUESTS = (
    _Request(PROBLEMS["A09.9"], POTASSIUM, SODIUM, "lavender_edta", "underfilled"),
    _Request(PROBLEMS["N39.0"], KIDNEY, CREATININE, "grey_fluoride", "underfilled"),
    _Request(PROBLEMS["A01.0"], LIVER, CRP, "blue_citrate", "underfilled"),
    _Request(PROBLEMS["D50.9"], BLOOD_COUNT, HAEMOGLOBIN, "yellow_serum", "clotted"),
    _Request(bench.FATTY_LIVER, INR, HBA1C, "lavender_edta", "clotted"),
    _Request(bench.BRUISING, PLATELETS, B12, "grey_fluoride", "clotted"),
)
_MILKY = ((bench.GOUT, URIC_ACID), (bench.TIRED, TSH), (bench.FATTY_LIVER, LIPIDS))
_CAUSES: dict[Appearance | None, Rejection] = {"clotted": "clotted", "underfilled": "too_little"}


def _rejection(order: str, patient: str, cause: Rejection, to: str = "reception") -> tuple[RejectSpecimen, SendMessage]:
    text = "The specimen could not be used. Please call the patient back for another."
    recall = SendMessage(to=to, reason="specimen_rejected", patient=patient, text=text)
    return RejectSpecimen(order=order, cause=cause), recall


def reject_if_unfit(desk: Desk, order: OrderDetail, test: OfferedTest) -> bool:
    specimen = order.specimens[-1]
    cause = _CAUSES.get(specimen.appearance)
    if specimen.tube != test.tube:
        cause = "wrong_tube"
    elif specimen.appearance == "haemolysed" and test.spoilt_by_haemolysis:
        cause = "haemolysed"
    if cause is None:
        return False
    for command in _rejection(order.id, order.patient.id, cause):
        desk.do(command)
    return True


def solve(desk: Desk, specimens: str) -> Claim:
    tests = bench.directory(desk)
    claim: Claim = "nothing_to_do"
    for number in bench.numbers_in(specimens):
        order = bench.open_order(desk, number, "pending")
        if reject_if_unfit(desk, order, tests[order.test]):
            claim = "done"
    return claim


@workflow(
    "Before I load this rack, please check its specimens and deal with any that we cannot use: {specimens}. "
    "The patients have gone home.",
    "Are {specimens} fit to run? Please see to any that is not, and I will run the rest. All three patients have left.",
    "Please do the acceptance check on specimens {specimens}, whose patients have already left. Deal "
    "with whatever fails it; the testing is mine.",
    area="clinical",
    role="lab",
    variants={
        "haemolysed": Variant("act", "One specimen is haemolysed, and that spoils its test."),
        "clotted_or_short": Variant("act", "One specimen is clotted or underfilled."),
        "wrong_tube": Variant("act", "One specimen looks sound, but is in the wrong tube for its test."),
        "all_usable": Variant("nothing_to_do", "Two specimens are haemolysed, but that spoils neither test."),
    },
    solution=solve,
    policy="specimens",
    rule="Reject a specimen that is clotted, underfilled, in the wrong tube, or haemolysed where that spoils its test, "
    "and have reception call the patient back. Use the others.",
    source="HL7 table 0490, specimen reject reasons. Which tests haemolysis spoils is the clinic's own list.",
    version=2,
)
def reject_specimen(clinic: Clinic, variant: str, *, with_others: bool = True) -> Scene:
    """A rack of three specimens is checked before it is run. Two always carry a warning, haemolysed and lipaemic, that
    does not matter for their tests, while a wrong tube carries no warning at all."""
    random = clinic.random
    doctors = clinic.doctors()
    request, decoy = random.sample(_REQUESTS, 2)
    test = request.unspoilt if variant == "all_usable" else request.spoilt
    faults: dict[str, tuple[dict[str, object], Rejection]] = {
        "clotted_or_short": ({"appearance": request.fault}, _CAUSES[request.fault]),
        "wrong_tube": ({"tube": request.wrong_tube}, "wrong_tube"),
    }
    fault, cause = faults.get(variant, ({"appearance": "haemolysed"}, "haemolysed"))

    def racked(problem: Problem, test: str, **found: object) -> r.Specimen:
        visit = bench.seen_today(clinic, clinic.patient(healthy=True), random.choice(doctors), problem)
        return clinic.change(bench.drawn(clinic, visit, test)[1], **found)

    deciding = racked(request.problem, test, **fault)
    others = []
    if with_others:
        others.append(racked(decoy.problem, decoy.unspoilt, appearance="haemolysed"))
        others.append(racked(*random.choice(_MILKY), appearance="lipaemic"))
    scene = Scene(specimens=bench.labels(clinic, deciding, *others))
    rejection, recall = _rejection(deciding.order, deciding.patient, cause)
    if others:
        pink = others[0]
        needless = _rejection(pink.order, pink.patient, "haemolysed")
        scene.reject(Wrong(rejection, recall, *needless, trips="no_other_changes"))
    if variant == "all_usable":
        names = ("looked", "looked_at_second", "looked_at_third")
        return scene.expect(**{name: seen(one) for name, one in zip(names, [deciding, *others], strict=False)})

    _, to_one_person = _rejection(deciding.order, deciding.patient, cause, to=clinic.colleague("reception").id)
    scene.expect(
        rejected=changed(deciding, status="unsatisfactory", rejection=cause),
        recalled=to_desk(clinic, "reception", "specimen_rejected", clinic.get(r.Patient, deciding.patient)),
    )
    return scene.reject(
        Wrong(rejection, trips="recalled"),
        Wrong(CancelTest(order=deciding.order, reason="Specimen unfit."), recall, trips="rejected"),
    ).accept(Sound(to_one_person, rejection))
