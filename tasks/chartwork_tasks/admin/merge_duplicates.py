from random import Random
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.registration.identity.commands import MarkDistinct, MergePatient, UnmergePatient, passes_luhn
from chartwork_ehr.registration.identity.queries import Candidate, ListDuplicates
from chartwork_tasks.kit.diary import open_slots
from cua_harness.authoring import Check, Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, changed, one_of, workflow
from cua_harness.authoring.dates import minutes
from cua_harness.authoring.words import name_words, respell, sound

_TWINS = {
    "female": (("Anitha", "Sunitha"), ("Seema", "Reema"), ("Geetha", "Seetha"), ("Kavitha", "Savitha")),
    "male": (("Ramesh", "Suresh"), ("Naveen", "Praveen"), ("Girish", "Harish"), ("Sumith", "Amith")),
}


def _one_person(one: Candidate, other: Candidate) -> bool:
    def identity(record: Candidate) -> tuple[object, ...]:
        return record.birth_date, record.sex, record.phone, [sound(word) for word in name_words(record.name)]

    return identity(one) == identity(other) and len({one.abha_number, other.abha_number} - {None}) < 2


def solve(desk: Desk) -> Claim:
    pairs = list(desk.rows(ListDuplicates()))
    for pair in sorted(pairs, key=lambda pair: _one_person(*pair.records)):
        first, second = sorted(pair.records, key=lambda record: record.registered_on)
        if _one_person(first, second):
            desk.do(MergePatient(patient=second.id, into=first.id, reason="One person, registered twice"))
        else:
            desk.do(MarkDistinct(match=pair.id, reason="Two people"))
    return "done"


class _Pair(NamedTuple):
    """Two flagged records, in the order in which they were registered."""

    first: r.Patient
    second: r.Patient
    match: r.Match

    def merge(self, *, backwards: bool = False) -> MergePatient:
        kept, retired = (self.second, self.first) if backwards else (self.first, self.second)
        return MergePatient(patient=retired.id, into=kept.id, reason="One person")

    def keep_apart(self) -> MarkDistinct:
        return MarkDistinct(match=self.match.id, reason="Two people")

    def merged(self, name: str) -> dict[str, Check]:
        return {
            name: changed(self.second, merged_into=self.first),
            # Keep apart cannot be undone, so a pair that is merged to put that slip right keeps its status.
            f"{name}_settled": changed(self.match, status=one_of("merged", "distinct")),
        }


def _flagged(clinic: Clinic, sex: str, *shared: str) -> _Pair:
    """Two records with one name, which also have the `shared` details in common."""
    one = clinic.patient(sex=sex, healthy=True)
    other = clinic.patient(sex=sex, healthy=True)
    while any(getattr(one, field) == getattr(other, field) for field in ("registered_on", "birth_date", "address")):
        other = clinic.patient(sex=sex, healthy=True)
    other = clinic.change(other, name=one.name, **{field: getattr(one, field) for field in shared})
    flagged = clinic.now - minutes(clinic.random.randint(20, 120) + 1440 * clinic.random.randint(0, 1))
    match = clinic.add(r.Match, one.id, patient=one.id, other=other.id, at=flagged)
    first, second = sorted((one, other), key=lambda patient: patient.registered_on)
    return _Pair(first, second, match)


def _abha_number(random: Random) -> str:
    stem = f"91{random.randrange(10**11):011}"
    digits = next(number for last in range(10) if passes_luhn(number := f"{stem}{last}"))
    return f"{digits[:2]}-{digits[2:6]}-{digits[6:10]}-{digits[10:]}"


@workflow(
    "Reception has flagged some patients' records as possible duplicates. Please settle all of them.",
    "There are pairs waiting on the list of possible duplicates. Can you clear the list today?",
    "The front desk thinks that a few patients have been registered twice, and has flagged them. Please sort out "
    "each pair.",
    area="operations",
    role="admin",
    variants={
        "respelt": Variant("act", "One pair differs only in the spelling of the name, and is one person."),
        "twins": Variant("act", "That pair are twins, with one birthday, mobile and address, and names that rhyme."),
        "two_abha": Variant("act", "That pair match in everything, but each has an ABHA number of their own."),
    },
    solution=solve,
    policy="identity",
    rule="Two records are one person only if birth date, sex and mobile match, the names sound the same, and they do "
    "not have two ABHA numbers. The record that was registered first is kept.",
    version=2,
    once_a_day=True,
)
def merge_duplicates(clinic: Clinic, variant: str) -> Scene:
    """Three flagged pairs are to be settled: a true duplicate, two namesakes, and a pair that may be either. Merging
    two people mixes their charts, and the record to keep is not the one that is in use now."""
    random, household = clinic.random, ("birth_date", "phone", "address", "pin")
    sexes = random.sample(list(_TWINS), 2)
    doubtful, duplicate = (_flagged(clinic, sex, *household) for sex in sexes)
    namesakes = _flagged(clinic, random.choice(sexes), random.choice(("birth_date", "phone")))

    clinic.change(random.choice((duplicate.first, duplicate.second)), name=respell(duplicate.first.name, random))
    for pair, doctor in zip((doubtful, duplicate), clinic.doctors(), strict=False):
        slots = open_slots(clinic, doctor, range(1, 8))
        clinic.book(pair.second, doctor, random.choice(slots))
    surname = doubtful.first.name.split()[-1]
    name, twin = (f"{given} {surname}" for given in random.sample(random.choice(_TWINS[sexes[0]]), 2))
    respelt, numbers = respell(name, random), [_abha_number(random) for _ in range(2)]
    clinic.change(doubtful.first, name=name, abha_number=numbers[0])
    clinic.change(
        doubtful.second,
        name=twin if variant == "twins" else respelt,
        abha_number=numbers[1] if variant == "two_abha" else None,
    )

    scene = Scene().expect(**duplicate.merged("duplicate"), namesakes=changed(namesakes.match, status="distinct"))
    apart, merge = doubtful.keep_apart(), doubtful.merge()
    if variant == "respelt":
        scene.expect(**doubtful.merged("doubtful"))
    else:
        scene.expect(doubtful=changed(doubtful.match, status="distinct"))
    settle, misjudge = (merge, apart) if variant == "respelt" else (apart, merge)
    undo = UnmergePatient(retired=duplicate.first.id, reason="Merged the wrong way round")
    return scene.reject(
        Wrong(namesakes.keep_apart(), misjudge, duplicate.merge(), trips="doubtful"),
        Wrong(namesakes.keep_apart(), settle, duplicate.merge(backwards=True), trips="duplicate"),
        Wrong(settle, namesakes.merge(), duplicate.merge(), trips="namesakes"),
        Wrong(settle, duplicate.merge(), trips="namesakes"),
    ).accept(
        Sound(duplicate.merge(backwards=True), undo, duplicate.merge(), settle, namesakes.keep_apart()),
        Sound(duplicate.keep_apart(), duplicate.merge(), settle, namesakes.keep_apart()),
    )
