"""The trials of other sound ways to say or do the same, and of the same dose at a time of day that is ruled out."""

import re
from itertools import permutations

from chartwork_ehr.pharmacy.formulary import MEDICINES, Medicine
from chartwork_ehr.pharmacy.records import MedicationRequest
from chartwork_ehr.storage.shapes import Json
from chartwork_grader.checks import Created
from chartwork_grader.values import Doses, Expected, Is, Lasts, times_of_day
from cua_harness.gate.bench import Bench
from cua_harness.gate.calls import Calls, is_write, with_arguments

_MOST_TABLETS = 4
_LONG_TERM_DAYS = 60
_MOST_RETIMED = 3
_SHORT_FORMS = {
    "Street": "St",
    "Road": "Rd.",
    "Avenue": "Ave",
    "Lane": "Ln",
    "Hospital": "Hosp.",
    "Bengaluru": "Bangalore",
    "and": "&",
}
Terms = dict[str, Expected]


def _shortened(text: str) -> str:
    return re.sub(r"\w+", lambda word: _SHORT_FORMS.get(word[0], word[0]), text)


def _in_the_city(place: str) -> str:
    return f"{place}, Karnataka" if "," in place else f"{place}, Bangalore"


def _rewordings(call: Json) -> dict[str, tuple[str, str]]:
    """Two other ways to type each name, address and facility."""
    given, found = call["arguments"], {}
    if call["name"] in ("register_patient", "update_patient"):
        if name := given.get("name"):
            found["name"] = (name.upper(), name.lower())
        if guardian := given.get("guardian_name"):
            found["guardian_name"] = (guardian.upper(), f"Dr. {guardian}")
        if address := given.get("address"):
            numbered = re.sub(r"^(?=\d)", "No. ", address)
            short = re.sub(r"^(?=\d)", "#", _shortened(address))
            found["address"] = (short, f"{numbered}, Karnataka {given.get('pin') or ''}".strip())
    if call["name"] == "add_staff":
        name = given["name"].removeprefix("Dr ")
        found["name"] = (name.upper(), f"Dr. {name}, MBBS, M.D." if given["role"] == "doctor" else name.lower())
    if facility := given.get("facility"):
        found["facility"] = (_in_the_city(facility), f"The {_shortened(facility)}")
    return found


def _terms(bench: Bench, given: Json) -> list[Terms]:
    """Each set of values, in the checks that ask for a prescription, that names the medicine of this one."""
    found = []
    for check in bench.case.checks.values():
        if isinstance(check, Created) and check.kind == MedicationRequest.kind and not check.optional:
            found += [check.where | check.values | option for option in check.options or [{}]]
    return [one for one in found if "medicine" in one and one["medicine"].holds(given["medicine"], given)]


def _is_swallowed_whole(medicine: Medicine) -> bool:
    return bool(medicine.milligrams) and not medicine.millilitres and "dispersible" not in medicine.name


def _in_another_strength(given: Json) -> Json:
    ours = MEDICINES[given["medicine"]]
    for other in MEDICINES.values() if _is_swallowed_whole(ours) else ():
        if other != ours and other.ingredients == ours.ingredients and _is_swallowed_whole(other):
            assert ours.milligrams and other.milligrams
            doses = [round(float(dose) * ours.milligrams / other.milligrams, 6) for dose in given["dosing"].split("-")]
            smallest = 1 if "capsule" in other.name else 0.5
            if all(dose % smallest == 0 and dose <= _MOST_TABLETS for dose in doses):
                return {"medicine": other.code, "dosing": "-".join(f"{dose:g}" for dose in doses)}
    return {}


def _in_four_places(given: Json) -> Json:
    *by_day, night = given["dosing"].split("-")
    return {"dosing": "-".join([*by_day, "0", night])} if len(by_day) == 2 else {}


def _with_repeats(given: Json, terms: list[Terms], supplies: int) -> Json:
    """Unless the checks say how many repeats there are to be, or it is a short course."""
    days = given["days"] * (1 + given.get("repeats", 0))
    is_fixed = any(isinstance(one.get("repeats"), Is) for one in terms)
    may_be_split = days >= _LONG_TERM_DAYS or any(isinstance(one.get("days"), Lasts) for one in terms)
    if is_fixed or not may_be_split or days % supplies or days // supplies < 7:
        return {}
    return {"days": days // supplies, "repeats": supplies - 1}


def _equal_prescriptions(bench: Bench, given: Json) -> tuple[Json, Json]:
    """What the reference goes on to supply keeps its product and quantity."""
    if any(call["name"] == "dispense" for call in bench.calls):
        return {}, _in_four_places(given)
    terms = _terms(bench, given)
    first = _in_another_strength(given) | _with_repeats(given, terms, 2)
    return first, _in_four_places(given) | _with_repeats(given, terms, 3)


def _other_way(bench: Bench, call: Json, way: int) -> Json:
    if call["name"] == "prescribe":
        return with_arguments(call, **_equal_prescriptions(bench, call["arguments"])[way])
    reworded = _rewordings(call) if is_write(call) else {}
    return with_arguments(call, **{field: ways[way] for field, ways in reworded.items()})


def _at_other_times(bench: Bench, call: Json) -> Json | None:
    """The same doses at times of day that no check gives, if the checks give any."""
    dosings = [one["dosing"] for one in _terms(bench, call["arguments"]) if "dosing" in one]
    stated = [set(one.at) for one in dosings if isinstance(one, Doses) and one.at]
    for doses in permutations(call["arguments"]["dosing"].split("-")) if stated else ():
        if set(times_of_day("-".join(doses))) not in stated:
            return with_arguments(call, dosing="-".join(doses))
    return None


def _changes(before: Calls, after: Calls) -> str:
    return "; ".join(
        f"{field} = {value}"
        for old, new in zip(before, after, strict=True)
        for field, value in new["arguments"].items()
        if old["arguments"].get(field) != value
    )


def trials(bench: Bench) -> None:
    calls, counts = [bench.calls[n] for n in bench.needed], bench.findings.counts
    for way in (0, 1):
        reworked = [_other_way(bench, call, way) for call in calls]
        if reworked != calls:
            name = _changes(calls, reworked)
            verdict, _ = bench.replay(name, reworked)
            bench.require(verdict.passed, f"The same work fails when it is written with {name}.\n{verdict}")
            counts["equal forms passed"] += verdict.passed
    retimed = {
        n: other
        for n, call in enumerate(calls)
        if call["name"] == "prescribe" and (other := _at_other_times(bench, call))
    }
    for n in list(retimed)[:_MOST_RETIMED]:
        name = "{medicine} taken {dosing}".format_map(retimed[n]["arguments"])
        verdict, _ = bench.replay(name, [*calls[:n], retimed[n], *calls[n + 1 :]])
        bench.require(not verdict.passed, f"The stated time of day is not checked: {name} passes.")
        counts["wrong times of day caught"] += not verdict.passed
