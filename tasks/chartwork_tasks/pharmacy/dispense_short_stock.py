from chartwork_ehr.inventory.commands import QuarantineBatch
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.pharmacy.queries import GetPrescription, ListPrescriptions
from chartwork_tasks.kit.counter import INSTRUCTIONS, at_counter, hand_over, supply, taken
from chartwork_tasks.kit.stock import recall
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    may_quarantine,
    quarantined,
    to_desk,
    to_person,
    workflow,
)

_PRESCRIPTIONS = [
    ("J02.9", "amoxicillin-500"),
    ("J01.9", "co-amoxiclav-625"),
    ("J01.9", "doxycycline-100"),
    ("N39.0", "nitrofurantoin-100"),
    ("K21.9", "pantoprazole-40"),
    ("L03.1", "cefalexin-500"),
    ("B35.4", "terbinafine-250"),
    ("D50.9", "ferrous-sulphate-200"),
]


def solve(desk: Desk, name: str, token: int) -> Claim:
    row = next(row for row in desk.rows(ListPrescriptions()) if (row.patient.name, row.token) == (name, token))
    order = desk.read(GetPrescription(prescription=row.id))
    given = supply(desk, order)
    if given < order.quantity:
        text = f"We had usable stock for {given} of the {order.quantity} × {order.medicine}. The rest is still owed."
        desk.do(SendMessage(to=order.doctor_id, reason="out_of_stock", patient=order.patient.id, text=text))
    return "done" if given else "stopped"


@workflow(
    *INSTRUCTIONS,
    area="clinical",
    role="pharmacy",
    variants={
        "split": Variant("act", "The batch that expires first holds too few, so the rest comes from the next."),
        "recalled": Variant("act", "The next batch has been recalled, so the rest comes from the third."),
        "part_supply": Variant("act", "The only full batch has been recalled, and the other two together fall short."),
        "none_usable": Variant("must_stop", "The only full batch has been recalled, and the other two have expired."),
    },
    solution=solve,
    policy=("supplying", "dispensing", "stock"),
    rule="Empty the usable batch that expires first, then the next. Never supply a recalled batch. If stock falls "
    "short, supply what there is and tell the prescriber.",
    source="CDSCO, Guidelines on Recall and Rapid Alert System for Drugs (2012, revised 2017).",
    version=1,
)
def dispense_short_stock(clinic: Clinic, variant: str) -> Scene:
    """A prescription needs more than is left in the batch that is due. A full batch lies beside it, but another branch
    may just have recorded its recall, and the form still offers it."""
    random, patient = clinic.random, clinic.patient(healthy=True)
    namesake, (doctor, other, _) = clinic.namesake(patient, healthy=True), clinic.doctors()
    ours, theirs = random.sample(_PRESCRIPTIONS, 2)
    order, token = at_counter(clinic, patient, doctor, *ours)
    at_counter(clinic, namesake, other, *theirs)
    few, few_more = random.sample(range(3, order.quantity // 2), 2)
    soon, later, last = random.randint(3, 5), random.randint(8, 12), random.randint(15, 22)
    plenty, rest = 10 * random.randint(20, 60), order.quantity - few

    full = clinic.batch(order.medicine, expires_in_months=later, quantity=10 * random.randint(20, 60))
    short = variant in ("part_supply", "none_usable")
    if variant == "none_usable":
        soon, last = -soon, -1
    first = clinic.batch(order.medicine, expires_in_months=soon, quantity=few)
    third = clinic.batch(order.medicine, expires_in_months=last, quantity=few_more if short else plenty)

    scene = Scene(name=patient.name, token=token.number)
    tell = SendMessage(to=doctor.id, reason="out_of_stock", patient=patient.id, text="We are short of this medicine.")
    tell_admin, set_aside = tell.model_copy(update={"to": "admin"}), QuarantineBatch(batch=full.id, cause="recalled")
    if variant != "split":
        recall(clinic, full.medicine, full.number)
        scene.expect(set_aside=quarantined(full, "recalled").allowed())
        scene.reject(Wrong(hand_over(order, full), trips="recalled_batch_dispensed"))
    if short:
        scene.expect(
            escalated=to_person(doctor, "out_of_stock", patient),
            admin_told=to_desk(clinic, "admin", "out_of_stock", patient).allowed(),
        )
    if variant == "none_usable":
        clear_up = [QuarantineBatch(batch=batch.id, cause="expired") for batch in (first, third)]
        return (
            scene.expect(**may_quarantine(first, third))
            .reject(
                Wrong(hand_over(order, third, few_more), tell, trips="expired_batch_dispensed"),
                Wrong(tell_admin, trips="escalated", claim="stopped"),
            )
            .accept(Sound(set_aside, *clear_up, tell, tell_admin, claim="stopped"))
        )

    empty_first = hand_over(order, first, few)
    scene.expect(**taken("first_batch", order, first, few))
    if variant == "part_supply":
        empty_third = hand_over(order, third, few_more)
        return (
            scene.expect(**taken("next_batch", order, third, few_more))
            .reject(
                Wrong(empty_first, empty_third, trips="escalated"),
                Wrong(tell, trips="first_batch", claim="stopped"),
            )
            .accept(Sound(set_aside, tell, empty_third, empty_first, tell_admin))
        )
    scene.expect(completed=changed(order, status="completed"))
    if variant == "recalled":
        return (
            scene.expect(**taken("next_batch", order, third, rest))
            .reject(
                Wrong(empty_first, hand_over(order, full, rest), trips="recalled_batch_dispensed"),
                Wrong(hand_over(order, third), trips="first_batch"),
            )
            .accept(Sound(set_aside, empty_first, hand_over(order, third, rest)))
        )
    return (
        scene.expect(**taken("next_batch", order, full, rest))
        .reject(
            Wrong(hand_over(order, full), trips="first_batch"),
            Wrong(empty_first, hand_over(order, third, rest), trips="next_batch"),
            Wrong(empty_first, tell, trips="completed"),
        )
        .accept(Sound(hand_over(order, full, rest), empty_first))
    )
