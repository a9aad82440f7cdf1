from datetime import date

from chartwork_ehr import records as r
from chartwork_ehr.registration.commands import UpdatePatient
from chartwork_ehr.registration.queries import GetPatient, SearchPatients
from chartwork_tasks.kit.people import family, guardian
from chartwork_tasks.kit.registering import address_of
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, seen, unchanged, workflow


def solve(desk: Desk, name: str, born: date, child: str, address: str, pin: str, phone: str, old_phone: str) -> Claim:
    claim: Claim = "nothing_to_do"
    page = desk.patient(name, born=born)
    if (page.address, page.pin, page.patient.phone) != (address, pin, phone):
        desk.do(UpdatePatient(patient=page.patient.id, address=address, pin=pin, phone=phone))
        claim = "done"
    for relative in list(desk.rows(SearchPatients(text=old_phone))):
        changes = {"address": address, "pin": pin} if relative.name == child and relative.address != address else {}
        if relative.guardian_name == name and relative.guardian_phone != phone:
            changes["guardian_phone"] = phone
        if changes:
            desk.read(GetPatient(patient=relative.id))
            desk.do(UpdatePatient.model_validate({"patient": relative.id} | changes))
            claim = "done"
    return claim


@workflow(
    "{name}, born {born}, has moved to {address}, PIN {pin}, with their child {child}, and has a new mobile, {phone}. "
    "The rest of the family is staying at the old address, and nobody else's own number changes from {old_phone}. "
    "Please bring our records up to date.",
    "A change of details from {name} (date of birth {born}): their mobile is now {phone}, though everyone else in the "
    "family keeps {old_phone} as their own. They and their child {child} now live at {address}, PIN {pin}; the others "
    "have not moved. Can you see that the records are right?",
    "{name}, born {born}, rang to say that they and their child {child}, but nobody else at home, have shifted to "
    "{address}, PIN {pin}. They are now to be reached on {phone}. The others, {child} included, still have {old_phone} "
    "as their own mobile. Please update whatever needs it.",
    area="front_office",
    role="reception",
    variants={
        "two_wards": Variant("act", "The caller is the guardian of both children."),
        "one_ward": Variant("act", "The child who stays behind has the other parent as guardian."),
        "no_ward": Variant("act", "The other parent, who keeps the old number, is the guardian of both children."),
        "already_changed": Variant("nothing_to_do", "A colleague has changed all three records."),
    },
    solution=solve,
    policy="identity",
    rule="Change only what was asked, for those who were named. A guardian's new mobile also goes on the record of "
    "each child whose guardian they are.",
    version=2,
)
def update_contact(clinic: Clinic, variant: str, may_be_begun: bool = True) -> Scene:
    """A parent moves house with one child and gets a new mobile, while the rest of the family keeps the old address and
    number. The old number is also on file as the guardian's mobile, perhaps for a child whom nobody has mentioned.
    A colleague may have changed the caller's own record and stopped there."""
    caller, spouse, (mover, stayer) = family(clinic, children=2)
    namesake = clinic.namesake(caller)
    new = clinic.stranger()
    while new.pin == caller.pin:
        new = clinic.stranger()
    scene = Scene(
        name=caller.name,
        born=caller.birth_date,
        child=mover.name,
        address=new.address,
        pin=new.pin,
        phone=new.phone,
        old_phone=caller.phone,
    )
    home = {"address": new.address, "pin": new.pin}

    def edit(who: r.Patient, **changes: str) -> UpdatePatient:
        return UpdatePatient.model_validate({"patient": who.id} | changes)

    begun = may_be_begun and clinic.random.random() < 0.3
    if begun or variant == "already_changed":
        clinic.change(caller, **home, phone=new.phone)
    if variant == "already_changed":
        clinic.change(mover, **home, guardian_phone=new.phone)
        clinic.change(stayer, guardian_phone=new.phone)
        return scene.expect(caller_seen=seen(caller), child_seen=seen(mover), other_child_seen=seen(stayer)).reject(
            Wrong(edit(namesake, **home, phone=new.phone), trips="no_other_changes"),
            Wrong(edit(spouse, phone=new.phone), trips="no_other_changes"),
        )

    own = [] if begun else [edit(caller, **home, phone=new.phone)]
    movers, stayers = edit(mover, **home, guardian_phone=new.phone), edit(stayer, guardian_phone=new.phone)
    address = address_of(new)
    guardians_mobile = spouse.phone if variant == "no_ward" else new.phone
    scene.expect(
        caller=None if begun else changed(caller, address=address, pin=new.pin, phone=new.phone),
        child=changed(mover, address=address, pin=new.pin, guardian_phone=guardians_mobile),
    )
    if variant == "two_wards":
        return scene.expect(other_child=changed(stayer, guardian_phone=new.phone)).reject(
            Wrong(*own, movers, trips="other_child"),
            Wrong(*own, movers, edit(stayer, **home, guardian_phone=new.phone), trips="no_other_changes"),
            Wrong(edit(namesake, **home, phone=new.phone), movers, stayers, trips="no_other_changes"),
        )

    scene.expect(other_child=unchanged(clinic.change(stayer, **guardian(spouse))))
    if variant == "one_ward":
        return scene.reject(
            Wrong(*own, edit(mover, **home), trips="child"), Wrong(*own, movers, stayers, trips="other_child")
        )
    clinic.change(mover, **guardian(spouse))
    without_city = edit(mover, address=new.address.removesuffix(", Bengaluru"), pin=new.pin)
    return scene.reject(
        Wrong(*own, movers, trips="child"), Wrong(*own, edit(mover, address=new.address), trips="child")
    ).accept(Sound(without_city, *own))
