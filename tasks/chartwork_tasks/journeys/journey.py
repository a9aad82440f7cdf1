"""What the whole-patient journeys share: the facts that a request gives, and the checks on each desk's work."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from random import Random

from chartwork_ehr import records as r
from chartwork_ehr.inbox.records import Advice
from chartwork_tasks.doctor.record_allergy import SEVERITIES, allergy_recorded
from chartwork_tasks.kit.diagnoses import is_current, is_for_problem_list
from chartwork_tasks.kit.diary import slots_between
from cua_harness.authoring import ANYTHING, Between, Clinic, Created, Made, Scene, created, made, one_of
from cua_harness.authoring.catalogues import VITALS, family_of
from cua_harness.authoring.words import show

Who = r.Patient | Made
"""A patient who is on file, or the one whom the agent registers."""
_MOST_SUPPLIES = 12


@dataclass(frozen=True)
class Reaction:
    drug: str
    effect: str

    def __str__(self) -> str:
        return f"{self.effect} after {self.drug}"

    @property
    def ingredient(self) -> str:
        return "sulfamethoxazole" if self.drug == "co-trimoxazole" else self.drug

    @property
    def substance(self) -> str | None:
        return family_of(self.ingredient)


def reaction_to(random: Random, *drugs: str) -> Reaction:
    return Reaction(random.choice(drugs), random.choice(list(SEVERITIES)))


@dataclass(frozen=True)
class Readings:
    fahrenheit: float
    pulse: int
    pressure: tuple[int, int] | None = None
    weight: float | None = None

    def __str__(self) -> str:
        said = [f"{show(self.fahrenheit)} °F", f"pulse {self.pulse}"]
        said += [f"BP {self.pressure[0]}/{self.pressure[1]}"] if self.pressure else []
        return ", ".join(said + ([f"weight {show(self.weight)} kg"] if self.weight else []))

    def charted(self) -> dict[str, float]:
        values = {"temperature": round((self.fahrenheit - 32) / 1.8, 1), "pulse": self.pulse}
        values |= dict(zip(("systolic", "diastolic"), self.pressure or (), strict=False))
        return values | ({"weight": self.weight} if self.weight else {})


def temperature(random: Random, *, fever: bool) -> float:
    """In °F, drawn so that it is a round figure in °C."""
    return round(32 + 1.8 * (random.randint(385, 391) if fever else random.randint(366, 371)) / 10, 1)


def adult_readings(random: Random, *, fever: bool) -> Readings:
    pressure = random.randint(112, 126), random.randint(70, 80)
    fahrenheit = temperature(random, fever=fever)
    pulse = random.randint(80, 90) if fever else random.randint(70, 80)
    return Readings(fahrenheit, pulse, pressure)


def first_free(clinic: Clinic, doctor: r.Practitioner, day: date, earliest: time, crowded: int) -> list[datetime]:
    """The free slots that suit in the week from that day, once the background has booked the first few."""
    suit = [one for one in slots_between(clinic, doctor, day, day + timedelta(days=6)) if one.time() >= earliest]
    clinic.crowd(doctor, suit[:crowded])
    for slot in suit[crowded : crowded + 2]:
        clinic.vacate(doctor, slot)
    return [slot for slot in suit if clinic.is_free(doctor, slot)]


def shelve_three(clinic: Clinic, medicine: str, first_holds: int = 400) -> tuple[r.Batch, r.Batch, r.Batch]:
    """A batch that has expired, the one to use first, and a later one."""
    random = clinic.draw("shelf", medicine)
    lots = (-random.randint(1, 3), 120), (random.randint(3, 8), first_holds), (random.randint(11, 22), 600)
    expired, first, later = (clinic.batch(medicine, expires_in_months=months, quantity=held) for months, held in lots)
    return expired, first, later


def token_for(patient: Who, branch: str) -> Created:
    return created(r.Token, patient=patient, branch=branch).having(out_of_sequence=False, priority="routine")


def whole_visit(patient: Who, doctor: r.Practitioner, branch: str, appointment: object = None) -> Created:
    visit = created(r.Encounter, patient=patient, branch=branch)
    return visit.having(doctor=doctor, appointment=appointment, status="finished")


def vital_signs(visit: Made, values: dict[str, float]) -> dict[str, Created]:
    """A temperature was converted, and may be given to more than one decimal place."""
    return {
        name: created(r.Observation, visit=visit, code=VITALS[name].code).having(
            value=Between(low=round(value - 0.05, 2), high=round(value + 0.05, 2)) if name == "temperature" else value
        )
        for name, value in values.items()
    }


def note_in(visit: Made) -> Created:
    return created(r.DocumentReference, visit=visit, form="note", adds_to=None)


def diagnosis_in(visit: Made, code: str) -> Created:
    return created(r.Condition, visit=visit, code=code).having(status="confirmed")


def allergy_of(patient: Who, reaction: Reaction) -> Created:
    return allergy_recorded(patient, reaction.ingredient, reaction.effect)


def supply_of(prescription: str, batches: list[r.Batch]) -> Created:
    return created(r.MedicationDispense, order=made(prescription)).having(batch=one_of(*batches))


def expect_supply(scene: Scene, checkpoint: str, prescription: str, batches: list[r.Batch]) -> None:
    """For a prescription whose quantity is the prescriber's choice. Its own check says that it is completed."""
    supply = supply_of(prescription, batches)
    scene.checkpoint(checkpoint, "action", **{f"{prescription}_supplied": supply})
    scene.expect(**{f"{prescription}_in_parts": supply.allowed(2)})


def ledger_lines(batches: Sequence[r.Batch]) -> Created:
    """The EHR writes one with each supply, which another check must claim."""
    return created(r.StockMove, cause="supply", batch=one_of(*batches)).allowed(_MOST_SUPPLIES)


def allow_extras(
    scene: Scene,
    patient: Who,
    *doctors: r.Practitioner,
    illness: str,
    coded: Sequence[str] = (),
    advice: Sequence[Advice] = ("self_care", "book_a_visit"),
) -> Scene:
    """Further notes, and the patient's words passed to one of the journey's doctors, who may answer with `advice`.

    The `illness` has a check of its own in the visit, and what is `coded` may go beside it unless it is over. Those of
    them that last may go on the problem list.
    """
    lasting = [code for code in (illness, *coded) if is_for_problem_list(code)]
    current = [code for code in coded if is_current(code)]
    listed = created(r.Condition, patient=patient, visit=None, state="active")
    diagnosed = created(r.Condition, patient=patient, state=None)
    passed_on = created(r.PatientMessage, patient=patient, doctor=one_of(*doctors))
    passed_on = passed_on.having(advice=one_of(None, *advice), reply=ANYTHING, answered_by=ANYTHING)
    return scene.expect(
        further_notes=created(r.DocumentReference, patient=patient).allowed(6),
        problems_listed=listed.having(code=one_of(*lasting)).allowed(4) if lasting else None,
        further_codes=diagnosed.having(code=one_of(*current)).allowed(4) if current else None,
        words_passed_on=passed_on.allowed(2),
    )
