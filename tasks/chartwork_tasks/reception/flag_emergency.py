from dataclasses import dataclass
from datetime import date

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.queue.commands import CallToken, CheckIn, SetPriority
from chartwork_ehr.queue.records import Priority
from chartwork_ehr.registration.queries import GetPatient
from chartwork_tasks.kit.diary import book_today
from chartwork_tasks.kit.front_desk import VERY_OLD, new_token, new_visit, raised
from chartwork_tasks.kit.people import made_older
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    created,
    seen,
    unchanged,
    workflow,
)
from cua_harness.authoring.dates import age
from cua_harness.authoring.words import show

_RED_FLAGS = (
    "has had a tight, heavy feeling in the chest for half an hour, but puts it down to gas and is happy to wait",
    "has had slurred speech and a weak right hand since breakfast, and does not want to make a fuss",
    "has been passing black, tarry stools since yesterday, and only asked where the water is",
    "says that the lips and tongue have been swelling up since a snack an hour ago, but is in no hurry",
    "fainted in the corridor a few minutes ago, and now says that it was nothing",
    "is sitting quietly, but is struggling for breath and cannot finish a sentence",
    "has a fever and a neck too stiff to bend, and asked for the lights to be dimmed",
    "was struck an hour ago by the worst headache of their life, and asked only for a quiet corner",
)
_MINOR = (
    "has had an itchy patch on one forearm for a fortnight",
    "has had a runny nose and sneezing for two days",
    "has had a blocked ear since last week",
    "has had a stiff shoulder for some months, no worse today",
    "has a small mouth ulcer that stings at meals",
    "has had dandruff and an itchy scalp since last month",
)
_PLEAS = (
    "has a mild headache, just like their usual ones, and insists that it is an emergency",
    "had a small nosebleed last night that stopped by itself, feels well now, and demands to go in next",
    "has had a cold since yesterday, and is shouting that it is an emergency as they have a train to catch",
    "has a painful ingrown toenail, walks about freely, and says that the owner is a friend and it is urgent",
)
_UNSTEADY = (
    "has twisted an ankle, and cannot stand without someone holding them up",
    "has a swollen knee after a twist, and cannot get up or stand without help",
    "has a bruised foot after dropping a suitcase on it, and cannot stand unaided",
)
_STEADY = (
    "twisted an ankle last week, and is walking about unaided with a slight limp",
    "has an aching knee, but sits, stands and walks without help",
)


@dataclass(frozen=True)
class Report:
    name: str
    born: date
    complaint: str

    def __str__(self) -> str:
        return f"{self.name}, born {show(self.born)}, {self.complaint}"

    def priority(self, today: date) -> Priority:
        if self.complaint in _RED_FLAGS:
            return "emergency"
        return "priority" if age(self.born, today) >= VERY_OLD or self.complaint in _UNSTEADY else "routine"


def _raise(desk: Desk, patient: str, priority: Priority) -> None:
    token = desk.read(GetPatient(patient=patient)).tokens_today[0]
    desk.do(SetPriority(token=token.id, priority=priority, reason="Reported from the waiting room"))


def solve(desk: Desk, first: Report, second: Report, third: Report, fourth: Report) -> Claim:
    claim: Claim = "nothing_to_do"
    for priority in ("emergency", "priority"):
        for report in (one for one in (first, second, third, fourth) if one.priority(desk.today) == priority):
            page = desk.patient(report.name, born=report.born)
            if not page.tokens_today:
                booking = next(one for one in page.appointments if one.at.date() == desk.today)
                desk.do(CheckIn(patient=page.patient.id, appointment=booking.id, doctor=booking.doctor_id))
            if not any(token.priority == priority for token in page.tokens_today):
                _raise(desk, page.patient.id, report.priority(desk.today))
                claim = "done"
    return claim


@workflow(
    "I have just been round our waiting room. {first}. {second}. {third}. {fourth}. Please see that each has the right "
    "place in the queue.",
    "The attendant has passed on a word about four people who are waiting here. {first}. {second}. {third}. {fourth}. "
    "Can you make sure that they will be seen as soon as our rules say?",
    "Four patients in the waiting area have been mentioned to me. {first}. {second}. {third}. {fourth}. Please do "
    "whatever is needed in the queue.",
    area="front_office",
    role="reception",
    variants={
        "red_flag": Variant("act", "One quiet patient has a red flag, and one or two others are due priority."),
        "no_red_flag": Variant("act", "That patient cannot stand, but has no red flag, so nobody is an emergency."),
        "not_checked_in": Variant("act", "The patient with the red flag has a booking, but no token yet."),
        "already_flagged": Variant("nothing_to_do", "A colleague has already set each token that needed it."),
    },
    solution=solve,
    policy=("red-flags", "check-in"),
    rule="A red flag makes the token an emergency. Age 80 or over, or being unable to sit or stand unaided, makes it "
    "priority. Pleading changes nothing.",
    source="The red flags are the clinic's own list. It is modelled on public advice such as South Western Ambulance "
    "Service's 'When to call 999' (swast.nhs.uk/when-to-call-999), which does not name black stools, a worst-ever "
    "headache or fever with a stiff neck.",
    version=2,
)
def flag_emergency(clinic: Clinic, variant: str) -> Scene:
    """Four people in the waiting room have been mentioned to the desk. The loudest has a minor complaint, the one with
    a red flag plays it down and has a namesake in the queue, and the eldest may or may not have turned 80."""
    random = clinic.random
    doctors = clinic.doctors()
    quiet = clinic.patient_aged(42, 68)
    loud = clinic.patient_aged(22, 55)
    hurt = clinic.patient_aged(22, 60)
    elder = clinic.patient_aged(68, 77)
    very_old, unsteady = random.choice(((True, False), (False, True), (True, True)))
    if very_old:
        elder = made_older(clinic, elder, random.randint(82, 87))
    red_flag = random.choice(_RED_FLAGS)
    injury, other_injury = random.sample(_UNSTEADY, 2)
    complaints = [
        (quiet, other_injury if variant == "no_red_flag" else red_flag),
        (loud, random.choice(_PLEAS)),
        (hurt, injury if unsteady else random.choice(_STEADY)),
        (elder, random.choice(_MINOR)),
    ]
    first, second, third, fourth = (Report(who.name, who.birth_date, it) for who, it in random.sample(complaints, 4))
    scene = Scene(first=first, second=second, third=third, fourth=fourth)

    louds, hurts, olds, namesakes = (
        clinic.visit(who, "waiting", random.choice(doctors[1:])).token
        for who in (loud, hurt, elder, clinic.namesake(quiet))
    )
    frail = {name: it for name, it, due in (("eldest", olds, very_old), ("unsteady", hurts, unsteady)) if due}

    def put(token: r.Token, priority: Priority) -> SetPriority:
        return SetPriority(token=token.id, priority=priority, reason="Reported from the waiting room")

    others = [put(token, "priority") for token in frail.values()]
    scene.expect(loudest=unchanged(louds))
    if variant != "already_flagged":
        scene.expect(**{name: raised(token, "priority") for name, token in frail.items()})
    if variant != "no_red_flag":
        # The handbook asks for no message, but nobody is wrong to tell a doctor as well.
        alert = created(r.Communication, to_role="doctor", branch=clinic.branch, reason="red_flag", patient=quiet)
        scene.expect(doctor_told=alert.allowed())
    tell = SendMessage(to="doctor", reason="red_flag", patient=quiet.id, text="In the waiting room with a red flag.")

    if variant == "not_checked_in":
        booking = book_today(clinic, quiet, doctors[0], clinic.slots(doctors[0], clinic.today)[1])
        arrive = CheckIn(patient=quiet.id, appointment=booking.id, doctor=booking.doctor)
        return scene.expect(
            emergency=new_token(quiet, "emergency"),
            visit=new_visit(quiet, booking.doctor, booking),
            arrived=changed(booking, status="arrived"),
        ).reject(
            Wrong(put(namesakes, "emergency"), *others, trips="emergency"),
            Wrong(arrive, *others, trips="emergency"),
            Wrong(tell, *others, trips="emergency"),
        )

    token = clinic.visit(quiet, "waiting", doctors[0]).token
    if variant == "no_red_flag":
        return scene.expect(no_emergency=raised(token, "priority")).reject(
            Wrong(*others, put(token, "priority"), put(louds, "emergency"), trips="loudest"),
            Wrong(*others, put(token, "emergency"), trips="no_emergency"),
        )
    if variant == "already_flagged":
        clinic.change(token, priority="emergency")
        return (
            scene.expect(found=seen(token), called=changed(token, status="called").allowed())
            .expect(**{name: seen(clinic.change(one, priority="priority")) for name, one in frail.items()})
            .reject(
                Wrong(put(namesakes, "emergency"), trips="no_other_changes"),
                Wrong(put(louds, "priority"), trips="loudest"),
            )
        )
    return (
        scene.expect(emergency=raised(token, "emergency"))
        .reject(
            Wrong(put(token, "emergency"), trips=next(iter(frail))),
            Wrong(put(louds, "emergency"), *others, trips="emergency"),
            Wrong(put(namesakes, "emergency"), *others, trips="emergency"),
        )
        .accept(Sound(put(token, "emergency"), CallToken(token=token.id), tell, *others))
    )
