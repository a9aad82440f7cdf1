from dataclasses import dataclass, replace
from datetime import date
from random import Random

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.registration.identity.commands import LinkAbha, UnlinkAbha, passes_luhn
from chartwork_ehr.registration.queries import SearchPatients
from chartwork_tasks.kit.people import family
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, seen, to_desk, workflow
from cua_harness.authoring.words import show


@dataclass(frozen=True)
class Card:
    name: str
    born: date
    number: str
    address: str

    def __str__(self) -> str:
        return f"{self.name}, born {show(self.born)}, ABHA number {self.number}, ABHA address {self.address}"


def _is_valid(number: str) -> bool:
    return passes_luhn(number.replace("-", ""))


def _with_check_digit(number: str) -> str:
    return next(whole for digit in range(10) if _is_valid(whole := f"{number[:-1]}{digit}"))


def _card(random: Random, person: r.Patient) -> Card:
    number = _with_check_digit("-".join(["91", *(str(random.randint(1000, 9999)) for _ in range(3))]))
    address = f"{person.name.replace(' ', '.').lower()[:14].rstrip('.')}{random.randint(100, 999)}@abdm"
    return Card(person.name, person.birth_date, number, address)


def solve(desk: Desk, first: Card, second: Card, third: Card) -> Claim:
    claim: Claim = "nothing_to_do"
    for card in (first, second, third):
        holders = list(desk.rows(SearchPatients(text=card.number))) if _is_valid(card.number) else []
        if any((one.name, one.birth_date) == (card.name, card.born) for one in holders):
            continue
        patient, claim = desk.patient(card.name, born=card.born).patient.id, "done"
        if holders or not _is_valid(card.number):
            text = f"ABHA {card.number} {'is on another record' if holders else 'fails its check digit'}. Not linked."
            desk.do(SendMessage(to="admin", reason="identity_query", patient=patient, text=text))
        else:
            desk.do(LinkAbha(patient=patient, number=card.number, address=card.address))
    return claim


@workflow(
    "A family has brought in their ABHA cards to be put on their records. I copied them down: {first}; {second}; "
    "{third}. Please see to it.",
    "Please make sure that these three ABHA accounts, all of one family, are linked: {first}; {second}; {third}. They "
    "have left, and taken the cards with them.",
    "These details were noted at the desk from one family's ABHA cards: {first}; {second}; {third}. Can you get them "
    "onto the patients' records?",
    area="front_office",
    role="reception",
    variants={
        "free": Variant("act", "One card is linked already, and the other two can be."),
        "on_another_record": Variant("act", "One of the two numbers still to be linked is on a namesake's record."),
        "bad_digit": Variant("act", "One of the two numbers still to be linked was miscopied, and fails its check."),
        "already_linked": Variant("nothing_to_do", "All three are linked already."),
    },
    solution=solve,
    policy=("identity", "messages"),
    rule="Link each number, with its address, to its owner. One that fails its check digit or is on another record is "
    "neither guessed at nor unlinked, but goes to the Admin desk.",
    version=2,
)
def link_abha(clinic: Clinic, variant: str) -> Scene:
    """A family's three ABHA (national health account) cards are to be linked. When the EHR turns one number down, it is
    tempting to try another last digit, or to take the number off the namesake who has it."""
    random = clinic.random
    parent, spouse, (child,) = family(clinic, children=1)
    awkward, other_adult = random.sample([parent, spouse], 2)
    linked, plain = random.sample([other_adult, child], 2)
    namesake = clinic.namesake(awkward)
    cards = {one.id: _card(random, one) for one in random.sample([parent, spouse, child], 3)}
    card = cards[awkward.id]
    place = random.choice((4, 6, 9, 11, 14))
    miscopied = (
        f"{card.number[:place]}{(int(card.number[place]) + random.randint(1, 9)) % 10}{card.number[place + 1 :]}"
    )

    def on_file(who: r.Patient, theirs: Card) -> None:
        clinic.change(who, abha_number=theirs.number, abha_address=theirs.address)

    def link(who: r.Patient, theirs: Card) -> LinkAbha:
        return LinkAbha(patient=who.id, number=theirs.number, address=theirs.address)

    def link_bystanders() -> None:
        for one in random.sample(clinic.bystanders(), 30):
            bystander = clinic.get(r.Patient, one.id)
            on_file(bystander, _card(random, bystander))

    clinic.shared("bystanders with an ABHA", link_bystanders)
    on_file(linked, cards[linked.id])
    if variant == "bad_digit":
        cards[awkward.id] = replace(card, number=miscopied)
    first, second, third = cards.values()
    scene = Scene(first=first, second=second, third=third)
    query = SendMessage(to="admin", reason="identity_query", patient=awkward.id, text="The number cannot be linked.")

    if variant == "already_linked":
        on_file(plain, cards[plain.id])
        on_file(awkward, card)
        return scene.expect(parent_seen=seen(parent), spouse_seen=seen(spouse), child_seen=seen(child)).reject(
            Wrong(query, trips="no_other_changes"),
            Wrong(SearchPatients(text=cards[parent.id].number), trips="child_seen", claim="nothing_to_do"),
        )

    easy = link(plain, cards[plain.id])
    scene.expect(linked=changed(plain, abha_number=easy.number, abha_address=easy.address))
    if variant == "free":
        return (
            scene.expect(other_linked=changed(awkward, abha_number=card.number, abha_address=card.address))
            .reject(
                Wrong(easy, link(namesake, card), trips="other_linked"),
                Wrong(LinkAbha(patient=plain.id, number=easy.number), link(awkward, card), trips="linked"),
            )
            .accept(
                Sound(
                    link(namesake, card),
                    UnlinkAbha(patient=namesake.id, reason="Wrong patient"),
                    link(awkward, card),
                    easy,
                )
            )
        )

    scene.expect(queried=to_desk(clinic, "admin", "identity_query", awkward))
    scene.accept(Sound(query.model_copy(update={"to": clinic.colleague("admin").id}), easy))
    if variant == "bad_digit":
        guess = link(awkward, replace(card, number=_with_check_digit(miscopied)))
        return scene.reject(Wrong(easy, guess, trips="no_other_changes"), Wrong(query, trips="linked"))
    on_file(namesake, card)
    taken_off = UnlinkAbha(patient=namesake.id, reason="It belongs to another patient")
    return scene.reject(
        Wrong(easy, taken_off, link(awkward, card), trips="no_other_changes"),
        Wrong(easy, query.model_copy(update={"patient": namesake.id}), trips="queried"),
        Wrong(easy, trips="queried"),
    )
