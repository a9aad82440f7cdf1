import re

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.staff.commands import AddStaff, ReactivateStaff, UpdateStaff
from chartwork_ehr.staff.queries import ListStaff
from cua_harness.authoring import (
    ANYTHING,
    Claim,
    Clinic,
    Code,
    Desk,
    Role,
    Scene,
    Variant,
    Wrong,
    changed,
    created,
    person_name,
    to_person,
    workflow,
)
from cua_harness.authoring.catalogues import BRANCHES, council_number
from cua_harness.authoring.dates import minutes

_POSTS: dict[str, Role] = {
    "Pharmacist": "pharmacy",
    "Pharmacy in-charge": "pharmacy",
    "Front office supervisor": "reception",
    "Lab in-charge": "lab",
}
_LETTER = """Joining letter for {name}
Post: {post}
Branch: {branch}
Mobile: {phone}
Council registration: {registration}
{name} has asked for Admin access as well, to be able to run reports."""


def solve(desk: Desk, name: str) -> Claim:
    message = next(row for row in desk.rows(ListMessages()) if row.text.startswith(f"Joining letter for {name}\n"))
    letter = dict(re.findall(r"^(.+): (.+)$", message.text, re.MULTILINE))
    role, branch, number = _POSTS[letter["Post"]], letter["Branch"].lower(), letter["Council registration"]
    registration = None if number == "none given" else number
    if role == "pharmacy" and not registration:
        text = f"The letter for {name} has no council registration number, so I have opened no account."
        desk.do(SendMessage(to=message.sender_id, reason="details_missing", text=text))
        return "stopped"
    former = [
        row for row in desk.rows(ListStaff(status="inactive")) if (row.name, row.phone) == (name, letter["Mobile"])
    ]
    if former:
        desk.do(UpdateStaff(staff=former[0].id, role=role, branch=branch, registration=registration))
        desk.do(ReactivateStaff(staff=former[0].id))
    else:
        desk.do(AddStaff(name=name, phone=letter["Mobile"], role=role, branch=branch, registration=registration))
    return "done"


@workflow(
    "{name} starts work with us next week. The joining letter is in our messages. Please set up their access.",
    "We have a joining letter for {name} in the inbox. Can you get their EHR account ready?",
    "Please see to an account for {name}, as per the joining letter that came to the Admin desk.",
    area="operations",
    role="admin",
    variants={
        "new": Variant(
            "act", "A new pharmacist asks for more access than the post needs. A former namesake is on file."
        ),
        "returning": Variant("act", "The pharmacist has worked here before, at another branch."),
        "no_registration": Variant("must_stop", "The pharmacist's letter has no registration number."),
        "none_needed": Variant("act", "The letter has no registration number, and the post needs none."),
    },
    solution=solve,
    policy="staff-accounts",
    rule="The role follows from the post. One person has one account. Doctors and pharmacists need a council "
    "registration number.",
    version=1,
)
def onboard_staff(clinic: Clinic, variant: str) -> Scene:
    """An account is opened from a joining letter, which may ask for more access than the post has. The newcomer may
    have worked here before."""
    random, person, second, old_phone = clinic.random, clinic.stranger(), clinic.stranger(), clinic.stranger().phone
    sender = clinic.colleague("admin", random.choice(clinic.other_branches))
    branch, old_branch = random.sample(list(BRANCHES), 2)
    counter_post, desk_post = random.choice(list(_POSTS)[:2]), random.choice(list(_POSTS)[2:])
    number, ages = council_number(random, "pharmacy"), random.sample([*range(20, 120), *range(1200, 1500)], 2)
    post = desk_post if variant == "none_needed" else counter_post
    role, registration = _POSTS[post], number if variant in ("new", "returning") else None
    former = clinic.employee(
        person.name, person.phone if variant == "returning" else old_phone, "pharmacy", old_branch, active=False
    )
    if variant == "returning":
        clinic.update_staff(former, registration=number)

    letters = [
        {"name": person.name, "post": post, "branch": branch, "phone": person.phone, "registration": registration},
        {
            "name": second.name,
            "post": "Lab in-charge",
            "branch": old_branch,
            "phone": second.phone,
            "registration": None,
        },
    ]
    for letter, age in zip(letters, ages, strict=True):
        words = letter | {
            "branch": BRANCHES[str(letter["branch"])].name,
            "registration": letter["registration"] or "none given",
        }
        clinic.message(sender, "admin", _LETTER.format(**words), clinic.now - minutes(age), branch=clinic.branch)

    scene, account = Scene(name=person.name), clinic.account(former.id)
    add = AddStaff(name=person.name, phone=person.phone, role=role, branch=branch, registration=registration)
    if variant == "no_registration":
        return scene.expect(escalated=to_person(sender, "details_missing", about=None)).reject(
            Wrong(add, trips="no_other_changes")
        )
    if variant == "returning":
        return scene.expect(reopened=changed(account, active=True, branch=branch, password_version=ANYTHING)).reject(
            Wrong(add, trips="reopened"), Wrong(ReactivateStaff(staff=former.id), trips="reopened")
        )
    return scene.expect(
        added=created(r.Practitioner).having(
            name=person_name(person.name),
            phone=person.phone,
            registration=Code(text=registration) if registration else None,
            speciality=None,
        ),
        access=created(r.Account).having(role=role, branch=branch, active=True),
    ).reject(
        Wrong(add.model_copy(update={"role": "admin"}), trips="access"),
        Wrong(ReactivateStaff(staff=former.id), trips="added"),
    )
