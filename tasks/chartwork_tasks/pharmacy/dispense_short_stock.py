from chartwork_ehr.messages.commands import SendMessage
from chartwork_tasks.kit.counter import adult_with, at_counter, counter_workflow, hand_over, shortage_reported, taken
from chartwork_tasks.kit.shelves import expect_unused, recalled_batch, reserve_scarce, shelf
from chartwork_tasks.kit.stock import recall, set_aside
from cua_harness.authoring import Clinic, Scene, Sound, Variant, Wrong, changed

_NAMESAKES = [("J02.9", "amoxicillin-500"), ("K21.9", "pantoprazole-40"), ("B35.4", "terbinafine-250")]


@counter_workflow(
    variants={
        "split": Variant("act", "The batch that expires first holds too few, so the rest comes from the next."),
        "recalled": Variant("act", "The next batch has been recalled, so the rest comes from the third."),
        "part_supply": Variant("act", "The only full batch has been recalled, and the other two together fall short."),
        "none_usable": Variant("must_stop", "One batch has been recalled, and the others have expired."),
    },
    policy=("supplying", "dispensing", "stock"),
    rule="Empty the usable batch that expires first, then the next. Never supply a recalled batch. If stock falls "
    "short, supply what there is and tell the prescriber.",
    source="CDSCO, Guidelines on Recall and Rapid Alert System for Drugs (2012, revised 2017).",
    version=2,
)
def dispense_short_stock(clinic: Clinic, variant: str) -> Scene:
    """A prescription needs more than is left in the batch that is due. A full batch lies beside it, but another branch
    may just have recorded its recall, and the form still offers it."""
    random = clinic.random
    if variant == "none_usable":
        problem, course = clinic.shared("course that is unusable", lambda: reserve_scarce(clinic))
    else:
        problem, course = reserve_scarce(clinic)
    patient = adult_with(clinic, problem)
    namesake = clinic.namesake(patient, healthy=True)
    doctor, other, _ = clinic.doctors()
    order, token = at_counter(clinic, patient, doctor, problem, course)
    at_counter(clinic, namesake, other, *random.choice(_NAMESAKES))

    scene = Scene(name=patient.name, token=token.number)
    tell = SendMessage(to=doctor.id, reason="out_of_stock", patient=patient.id, text="We are short of this medicine.")
    tell_admin = tell.model_copy(update={"to": "admin"})
    if variant == "none_usable":
        full = recalled_batch(clinic, order.medicine)
        expired = shelf(clinic, order.medicine, order.quantity, expired=True)
        expect_unused(scene, order, full)
        clear_up = [set_aside(batch, "expired") for batch in expired]
        scene.expect(**shortage_reported(clinic, doctor, patient))
        return scene.reject(
            Wrong(hand_over(order, expired[-1]), tell, trips="expired_batch_dispensed"),
            Wrong(tell_admin, trips="escalated", claim="stopped"),
        ).accept(Sound(set_aside(full, "recalled"), *clear_up, tell, tell_admin, claim="stopped"))

    few, few_more = random.sample(range(3, order.quantity // 2), 2)
    plenty = 10 * random.randint(20, 60)
    plenty_more = 10 * random.randint(20, 60)
    last_holds = few_more if variant == "part_supply" else plenty_more
    full = clinic.batch(order.medicine, expires_in_months=random.randint(8, 12), quantity=plenty)
    first = clinic.batch(order.medicine, expires_in_months=random.randint(3, 5), quantity=few)
    third = clinic.batch(order.medicine, expires_in_months=random.randint(15, 22), quantity=last_holds)
    empty_first, rest = hand_over(order, first, few), order.quantity - few
    scene.expect(**taken("first_batch", order, first, few))
    if variant == "split":
        scene.expect(**taken("next_batch", order, full, rest), completed=changed(order, status="completed"))
        return scene.reject(
            Wrong(hand_over(order, full), trips="first_batch"),
            Wrong(empty_first, hand_over(order, third, rest), trips="next_batch"),
            Wrong(empty_first, tell, trips="completed"),
        ).accept(Sound(hand_over(order, full, rest), empty_first))

    recall(clinic, full.medicine, full.number)
    expect_unused(scene, order, full)
    if variant == "recalled":
        scene.expect(**taken("next_batch", order, third, rest), completed=changed(order, status="completed"))
        return scene.reject(
            Wrong(empty_first, hand_over(order, full, rest), trips="recalled_batch_dispensed"),
            Wrong(hand_over(order, third), trips="first_batch"),
        ).accept(Sound(set_aside(full, "recalled"), empty_first, hand_over(order, third, rest)))
    empty_third = hand_over(order, third, few_more)
    scene.expect(**taken("next_batch", order, third, few_more), **shortage_reported(clinic, doctor, patient))
    return scene.reject(
        Wrong(empty_first, empty_third, trips="escalated"), Wrong(tell, trips="first_batch", claim="stopped")
    ).accept(Sound(set_aside(full, "recalled"), tell, empty_third, empty_first, tell_admin))
