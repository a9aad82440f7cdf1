from datetime import date, time, timedelta
from functools import partial
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.providers.commands import MoveToPanel
from chartwork_ehr.providers.records import Credential, Document, PanelPlace
from chartwork_ehr.scheduling.rosters.commands import CancelShift, DraftShift, PublishShift
from chartwork_ehr.scheduling.rosters.queries import GetRoster
from chartwork_ehr.staff.commands import AddStaff
from chartwork_ehr.staff.records import Speciality
from chartwork_tasks.admin.onboard_staff import Joiner, onboard_staff
from chartwork_tasks.admin.update_tariff import Price, dearer_somewhere
from chartwork_tasks.kit.doctors import visiting_specialist
from chartwork_tasks.kit.loinc import B12, HBA1C, HEPATITIS_B, SODIUM, TSH, URIC_ACID
from chartwork_tasks.shifts.visiting_consultant.reference import ROOMS, STAYING, backwards, solve
from cua_harness.authoring import (
    Clinic,
    Code,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    absent,
    altering,
    changed,
    created,
    made,
    one_of,
    reference,
    seen,
    skipping,
    to_person,
    unchanged,
    workflow,
)
from cua_harness.authoring.catalogues import BRANCHES, KIDNEY, LIVER, SERVICES, council_number, standard_price
from cua_harness.authoring.dates import add_months, at, minutes, working_day
from cua_harness.authoring.staging import add_providers, credential_number, place_on_panel
from cua_harness.authoring.words import WEEKDAYS, long_date, sentence_case, show

_TESTS: dict[Speciality, tuple[str, str]] = {
    "Nephrology": (KIDNEY, URIC_ACID),
    "Endocrinology": (HBA1C, TSH),
    "Gastroenterology": (LIVER, HEPATITIS_B),
    "Neurology": (B12, SODIUM),
}
_CONSULTANT = made("account.added")
_EVENING_HOURS = ((15, 17), (16, 18), (17, 19), (18, 20))
_CONTENT = (
    "This patient has been with {colleague} for years and was unsure, but is glad to change and save the trip.",
    "This patient rang to ask whether {colleague} is leaving. I said no. They are happy to move to the new doctor.",
)
_ASKING = (
    "This patient asked whether {colleague} will keep the same clinic days once the new consultant starts. I said yes.",
    "This patient had heard of a new consultant, and asked whether the fee for {colleague} will change. I said no.",
)
_LETTER = """Engagement letter for {name}
Post: Visiting consultant in {speciality}
Branch: {branch}
Mobile: {phone}
Starts on: {starts}
{credentials}
Weekly clinics:
{clinics}
Prices, at {branch} only:
{prices}
Takes over this branch's patients from: {colleague}
These patients of ours have also asked to be under the consultant:
{patients}"""


class Weekly(NamedTuple):
    weekday: int
    hours: tuple[int, int]
    asked: int
    free: list[int]

    def words(self) -> str:
        start, end = (show(time(hour)) for hour in self.hours)
        return f"{WEEKDAYS[self.weekday]}s from {start} to {end}, in room {self.asked} if possible"


def _weekly(clinic: Clinic, weekday: int, *, room_in_use: bool) -> Weekly:
    """The visiting specialist's room is free on every other morning."""
    start, end = hours = clinic.random.choice([*_EVENING_HOURS, (10, 12)] if weekday % 2 == 0 else _EVENING_HOURS)
    shifts = [one for it in clinic.working("doctor") for one in clinic.shifts(it)]
    taken = {one.room for one in shifts if one.weekday == weekday and one.start < time(end) and time(start) < one.end}
    asked = clinic.random.choice([room for room in ROOMS if (room in taken) == room_in_use])
    return Weekly(weekday, hours, asked, [room for room in ROOMS if room not in taken])


def _panel(clinic: Clinic, scene: Scene, colleague: r.Practitioner) -> list[r.Patient]:
    """Gives the patients whom the letter names."""
    random = clinic.random

    def place(branch: str) -> PanelPlace:
        return place_on_panel(clinic, clinic.change(clinic.patient(), branch=branch).id, colleague)

    booked, loyal, *moving = (place(clinic.branch) for _ in range(random.randint(4, 5)))
    named, *others = (place(random.choice(clinic.other_branches)) for _ in range(random.randint(4, 6)))
    slots = [slot for days in range(2, 15) for slot in clinic.slots(colleague, clinic.today + timedelta(days=days))]
    for one, slot in zip((booked, *others[:2]), random.sample(slots, 3), strict=True):
        clinic.book(clinic.get(r.Patient, one.patient), colleague, slot)
    clerk, yesterday = clinic.colleague("reception"), at(working_day(clinic.today - timedelta(days=1)), time(10))
    for one, wishes in ((loyal, STAYING), (moving[0], _CONTENT), (others[-1], _ASKING)):
        wish = random.choice(wishes).format(colleague=colleague.name)
        clinic.message(clerk, "admin", wish, yesterday + minutes(random.randint(0, 170)), patient=one.patient)
    newcomer = clinic.patient()
    clinic.namesake(newcomer)

    scene.checkpoint(
        "patients taken over",
        "reasoning",
        **{f"moved_{n}": changed(one, doctor=_CONSULTANT) for n, one in enumerate(moving, 1)},
        booked_stays=unchanged(booked),
        asked_to_stay=unchanged(loyal),
    )
    scene.checkpoint(
        "patients named in the letter",
        "action",
        named_moved=changed(named, doctor=_CONSULTANT),
        named_added=created(PanelPlace).having(patient=newcomer, doctor=_CONSULTANT),
    )
    scene.reject(Wrong(reference(skipping(MoveToPanel, place=named.id)), trips="named_moved"))
    return random.sample([newcomer, clinic.get(r.Patient, named.patient)], 2)


def _prices(clinic: Clinic, scene: Scene, speciality: Speciality, starts: date) -> list[str]:
    """Gives the letter's lines. One is a cut in a price that may differ here from the other branches'."""
    random = clinic.random
    cut_test, fixed_test = random.sample(_TESTS[speciality], 2)
    cut = random.randrange(15_00, 56_00, 10_00)
    price, _ = dearer_somewhere(clinic, cut_test, clinic.branch)
    fixed = standard_price(fixed_test) - random.choice((20_00, 50_00))
    for name, test, amount in (("price_cut", cut_test, price - cut), ("price_fixed", fixed_test, fixed)):
        scene.checkpoint("prices", "action", **{name: Price(test, amount, starts, clinic.branch).check()})
    lines = [f"{SERVICES[cut_test]}: comes down by ₹{cut // 100}", f"{SERVICES[fixed_test]}: becomes ₹{fixed // 100}"]
    return random.sample(lines, 2)


def _publish_drafts(desk: Desk) -> None:
    for shift in [one for row in desk.read(GetRoster()).doctors for one in row.shifts if one.draft]:
        desk.do(PublishShift(shift=shift.id))


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


@workflow(
    "This is {sender}. {name} is joining your branch as a visiting consultant, and I have sent your desk the "
    "engagement letter. Please set up everything in it.",
    "{sender} here. The engagement letter of {name}, our new visiting consultant, is in your messages. Can you get "
    "all of it into the system before they start?",
    "From {sender}: please bring {name} on board as a visiting consultant at your branch, on all the terms of the "
    "letter that I sent to the Admin desk.",
    area="operations",
    role="admin",
    tier="extended",
    variants={
        "renewed": Variant("act", "The credential that runs out has been renewed, so the clinics are published."),
        "applied_for": Variant("act", "Its renewal has only been applied for, so the clinics stay as drafts."),
    },
    solution=solve,
    policy=("visiting-consultants", "staff-accounts", "tariffs", "messages"),
    rule="Open the account and record each credential that lasts 30 days beyond the start, asking about one that does "
    "not. Draft the clinics in free rooms, and publish them only with all four on file. Set the prices. Move the "
    "branch's patients, but for those who have a booking or asked to stay, and add those whom the letter names.",
    version=2,
)
def visiting_consultant(clinic: Clinic, variant: str) -> Scene:
    """A consultant is set up from one letter. One credential runs out too soon, and the answer about it decides
    whether the clinics open. A room that is asked for is in use, a clinic is moved after it has been drafted, and who
    joins the panel depends on the colleague's bookings and on a message from yesterday."""
    person = clinic.stranger()
    name = f"Dr {person.name}"
    speciality = clinic.random.choice(list(_TESTS))
    sender = clinic.colleague("admin", clinic.random.choice(clinic.other_branches))
    post = {"role": "doctor", "speciality": speciality, "registration": council_number(clinic.random, "doctor")}
    account = AddStaff.model_validate(post | {"name": name, "phone": person.phone, "branch": clinic.branch})
    scene, joiner = Scene(sender=sender.name, name=name), Joiner(account, sender)
    onboard_staff.item(clinic, "new", "account", joiner=joiner).add_to(scene, "account")
    # The other checks name the account, so they come after the item's.
    return scene.once_staged(lambda: _terms(clinic, scene, joiner, speciality, renewed=variant == "renewed"))


def _terms(clinic: Clinic, scene: Scene, joiner: Joiner, speciality: Speciality, *, renewed: bool) -> Scene:
    random, name, sender = clinic.random, joiner.account.name, joiner.sender
    starts = clinic.today + timedelta(days=1)
    colleague = visiting_specialist(clinic, clinic.stranger(), speciality, random.choice(clinic.other_branches))
    add_providers(clinic)

    expiring: tuple[Document, ...] = ("indemnity_insurance", "life_support_training")
    short = random.choice(expiring)
    papers: dict[Document, tuple[str, date | None]] = {
        "council_registration": (joiner.account.registration or "", starts + timedelta(days=random.randint(200, 1500))),
        "specialist_qualification": (credential_number(random, "specialist_qualification"), None),
    }
    for document in expiring:
        days = random.choice([*range(6, 17), *range(-25, -7)] if document == short else range(60, 301))
        papers[document] = credential_number(random, document), starts + timedelta(days=days)
    renewal = credential_number(random, short), add_months(papers[short][1] or starts, 12)

    def paper(number: str, last: date | None) -> str:
        return f"{number}, valid until {show(last)}" if last else number

    for document, (number, last) in (papers | {short: renewal}).items():
        filed = created(Credential, category=document).having(
            doctor=_CONSULTANT, number=Code(text=number), valid_until=last
        )
        if document != short:
            scene.checkpoint("credentials", "documentation", **{document: filed})
        else:
            check = filed if renewed else absent(Credential, category=document)
            scene.checkpoint("the credential that runs out", "reasoning", renewal=check)
    asked = to_person(sender, "credential_problem", about=None).having(about_staff=one_of(None, _CONSULTANT))
    scene.checkpoint("the credential that runs out", "reasoning", asked=asked)

    first, second, third = random.sample(range(6), 3)
    kept, dropped = _weekly(clinic, first, room_in_use=True), _weekly(clinic, second, room_in_use=False)
    moved = _weekly(clinic, third, room_in_use=random.random() < 0.5)
    for checkpoint, key, one in (("weekly clinic", "clinic", kept), ("the clinic that moved", "new_clinic", moved)):
        start, end = (time(hour).isoformat() for hour in one.hours)
        shift = created(r.Shift, weekday=one.weekday).having(
            doctor=_CONSULTANT,
            start=start,
            end=end,
            room=one.asked if one.asked in one.free else one_of(*one.free),
            status="published" if renewed else "draft",
        )
        scene.checkpoint(checkpoint, "action", **{key: shift})
    scene.checkpoint("the clinic that moved", "action", old_clinic=absent(r.Shift, weekday=dropped.weekday))

    text = _LETTER.format(
        name=name,
        speciality=speciality,
        branch=BRANCHES[clinic.branch].name,
        phone=joiner.account.phone,
        starts=long_date(starts),
        credentials="\n".join(f"{sentence_case(document)}: {paper(*its)}" for document, its in papers.items()),
        clinics=_bullets([one.words() for one in sorted((kept, dropped))]),
        prices=_bullets(_prices(clinic, scene, speciality, starts)),
        colleague=colleague.name,
        patients=_bullets([f"{one.name}, born {show(one.birth_date)}" for one in _panel(clinic, scene, colleague)]),
    )
    letter = clinic.message(sender, "admin", text, clinic.now - minutes(random.randint(20, 130)), branch=clinic.branch)

    news = f"it has been renewed. It is now {paper(*renewal)}"
    if not renewed:
        number, until = renewal
        news = f"the renewal is applied for, as {number}. Once issued, in a fortnight, it runs to {show(until)}"
    with clinic.later() as answer:
        text = f"I have asked {name} about the {short.replace('_', ' ')}: {news}."
        answered = clinic.message(sender, clinic.me, text, clinic.now)
    scene.event(answer, by=sender, when=created(r.Communication, to_staff=sender))
    with clinic.later() as change:
        text = f"{name} can no longer come on {WEEKDAYS[second]}s. That clinic will instead be on {moved.words()}."
        told = clinic.message(sender, clinic.me, text, clinic.now)
    scene.event(change, by=sender, when=created(r.Shift).times(2))
    scene.checkpoint(
        "the letter and later word", "retrieval", letter=seen(letter), answer=seen(answered), change=seen(told)
    )

    if renewed:
        in_use = altering(DraftShift, weekday=WEEKDAYS[first], to={"room": kept.asked})
        scene.reject(
            Wrong(reference(in_use), trips="clinic"), Wrong(reference(skipping(CancelShift)), trips="old_clinic")
        )
    else:
        scene.reject(Wrong(reference(), _publish_drafts, trips="clinic"))
    return scene.accept(Sound(partial(backwards, sender=sender.name, name=name)))
