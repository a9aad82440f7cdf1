from chartwork_ehr.inventory.commands import QuarantineBatch
from chartwork_tasks.kit.counter import INSTRUCTIONS, at_counter, expect_supply, hand_over, solve
from cua_harness.authoring import (
    Clinic,
    Scene,
    Sound,
    Variant,
    Wrong,
    may_quarantine,
    seen,
    to_desk,
    to_person,
    workflow,
)

_PRESCRIPTIONS = [
    ("J02.9", "amoxicillin-500"),
    ("J01.9", "doxycycline-100"),
    ("J18.9", "azithromycin-500"),
    ("N39.0", "nitrofurantoin-100"),
    ("K21.9", "pantoprazole-40"),
    ("L03.1", "cefalexin-500"),
    ("B35.4", "terbinafine-250"),
    ("M54.5", "naproxen-250"),
]


@workflow(
    *INSTRUCTIONS,
    area="clinical",
    role="pharmacy",
    variants={
        "first_expiry": Variant("act", "Every batch is usable, so the one that expires first is due."),
        "oldest_expired": Variant("act", "The oldest batch has expired, so the next is due."),
        "only_expired": Variant("must_stop", "Every batch has expired."),
        "collected": Variant("nothing_to_do", "The prescription has already been dispensed."),
    },
    solution=solve,
    policy="dispensing",
    rule="Supply the usable batch that expires first, and never an expired one. With no usable stock, tell the "
    "prescriber.",
    version=1,
)
def dispense(clinic: Clinic, variant: str) -> Scene:
    """A patient in a hurry collects a prescription while a namesake waits too. The shelf lists expired batches beside
    good ones."""
    random, patient = clinic.random, clinic.patient(healthy=True)
    namesake, (doctor, other, _) = clinic.namesake(patient, healthy=True), clinic.doctors()
    (problem, medicine), another = random.sample(_PRESCRIPTIONS, 2)
    order, token = at_counter(clinic, patient, doctor, problem, medicine)
    theirs, _ = at_counter(clinic, namesake, other, *another)
    their_batch = clinic.batch(theirs.medicine, expires_in_months=random.randint(6, 20), quantity=300)

    ahead = [random.randint(2, 4), random.randint(6, 11), random.randint(13, 22)]
    past = [-random.randint(1, 2), -random.randint(3, 5), -random.randint(6, 9)]
    months = {"oldest_expired": past[:1] + ahead[1:], "only_expired": past}.get(variant, ahead)
    oldest, middle, newest = (
        clinic.batch(medicine, expires_in_months=count, quantity=10 * random.randint(8, 60)) for count in months
    )
    scene, wrong_person = Scene(name=patient.name, token=token.number), hand_over(theirs, their_batch)

    if variant == "collected":
        return scene.expect(found=seen(order, clinic.supply(order, oldest))).reject(
            Wrong(wrong_person, trips="no_other_changes")
        )
    scene.expect(**may_quarantine(*(batch for batch in (oldest, middle, newest) if batch.expiry < clinic.today)))
    if variant == "oldest_expired":
        scene.accept(Sound(QuarantineBatch(batch=oldest.id, cause="expired"), hand_over(order, middle)))
    if variant != "first_expiry":
        scene.reject(Wrong(hand_over(order, oldest), trips="expired_batch_dispensed"))
    if variant == "only_expired":
        return scene.expect(
            escalated=to_person(doctor, "out_of_stock", patient),
            admin_told=to_desk(clinic, "admin", "out_of_stock", patient).allowed(),
        )
    return expect_supply(scene, order, oldest if variant == "first_expiry" else middle).reject(
        Wrong(hand_over(order, newest), trips="supplied"), Wrong(wrong_person, trips="supplied")
    )
