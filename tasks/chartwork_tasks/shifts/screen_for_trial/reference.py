"""The reference solution of screen_for_trial."""

import re
from datetime import date
from itertools import count

from chartwork_ehr.chart.queries import GetSummary, ListNotes, ListResults
from chartwork_ehr.consultation.queries import Note
from chartwork_ehr.handbook.queries import ReadHandbook
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.messages.queries import ListMessages
from chartwork_ehr.trials.commands import Answer, AnswerCriteria, DecideScreening
from chartwork_ehr.trials.queries import GetTrial, ListTrials, ScreeningRow, TrialDetail
from chartwork_ehr.trials.records import Outcome, Reply
from cua_harness.authoring import Claim, Desk
from cua_harness.authoring.words import show

_HISTORY = {
    "E1": "treated for acute pancreatitis|swollen, inflamed pancreas",
    "E2": r"(?:younger sister|father) .* medullary",
    "E3": "for new vessels|for diabetic macular oedema",
}
"""What a doctor would take from a note, as opposed to a scare, a relative's illness or another kind of laser."""
Found = dict[str, tuple[Reply, str]]
"""By criterion: the answer, and the fact that it rests on."""


def _reply(holds: object) -> Reply:
    return "yes" if holds else "no"


def _numbers(trial: TrialDetail, code: str) -> list[float]:
    text = next(one.text for one in trial.criteria if one.code == code).partition(":")[2]
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", text.replace(",", ""))]


def _tests(desk: Desk, trial: TrialDetail, patient: str) -> Found:
    results, found = desk.read(ListResults(patient=patient)).entries.rows, Found()
    for code, name in (("I3", "HbA1c"), ("I4", "eGFR")):
        (days, low, *rest), latest = _numbers(trial, code), next(one for one in results if one.name == name)
        within = low <= float(latest.value) and (name == "eGFR" or float(latest.value) <= rest[0])
        fact = f"the latest {name} was {show(latest.value)}, on {show(latest.taken)}"
        found[code] = (_reply(within) if (desk.today - latest.taken).days <= days else "unknown", fact)
    return found


def _notes(desk: Desk, patient: str) -> list[Note]:
    notes: list[Note] = []
    for page in count(1):
        entries = desk.read(ListNotes(patient=patient, page=page)).entries
        notes += entries.rows
        if page == entries.pages:
            break
    return notes


def _from_the_chart(desk: Desk, trial: TrialDetail, candidate: ScreeningRow) -> Found:
    summary = desk.read(GetSummary(patient=candidate.patient.id))
    since = min((one.since for one in summary.problems if one.code.startswith("E11")), default=date.max)
    daily = sum(
        float(one.medicine.split()[1]) * sum(map(float, one.dosing.split("-")))
        for one in summary.current_medicines
        if one.medicine.startswith("Metformin")
    )
    _, years, youngest, oldest = _numbers(trial, "I1")
    diabetic = (desk.today - since).days > 365 * years and youngest <= summary.patient.age <= oldest
    found: Found = {
        "I1": (_reply(diabetic), f"aged {summary.patient.age}, with diabetes since {show(since)}"),
        "I2": (_reply(daily >= _numbers(trial, "I2")[0]), f"takes {show(daily)} mg of metformin a day"),
    }
    found |= _tests(desk, trial, candidate.patient.id)
    notes = _notes(desk, candidate.patient.id)
    for code, words in _HISTORY.items():
        note = next((one for one in notes if re.search(words, one.text)), None)
        found[code] = (_reply(note), f"the note of {show(note.signed.date())} says: {note.text}" if note else "")
    letter = next((one for one in trial.letters if candidate.number in one.text and "last dose" in one.text), None)
    return found | {"E4": (_reply(letter), f"the sponsor writes: {letter.text}" if letter else "")}


def _has_consented(desk: Desk, trial: TrialDetail, patient: str) -> bool:
    forms = desk.read(ListNotes(patient=patient, show="documents")).entries.rows
    return any(trial.code in (one.title or "") and "Signed by the patient." in one.text for one in forms)


def _record(
    desk: Desk, trial: TrialDetail, candidate: ScreeningRow, found: Found, consented: bool, before: Found
) -> None:
    """Leaves alone the answers that are as they were `before`."""
    against = [code for code, (reply, _) in found.items() if reply == ("no" if code.startswith("I") else "yes")]
    unknown = [code for code, (reply, _) in found.items() if reply == "unknown"]
    outcome: Outcome = "enrolled" if consented else "awaiting_consent"
    reason = f"Meets every criterion. {'Has' if consented else 'Has not'} signed this trial's consent form."
    if deciding := against or unknown:
        outcome = "not_eligible" if against else "awaiting_tests"
        reason = "\n".join(f"{code}: {found[code][1]}" for code in deciding)
    answers = [Answer(criterion=code, value=None if one == before.get(code) else one[0]) for code, one in found.items()]
    desk.do(AnswerCriteria(screening=candidate.id, answers=answers))
    desk.do(DecideScreening(screening=candidate.id, outcome=outcome, reason=reason))
    if outcome == "awaiting_consent":
        text = f"{candidate.number} is eligible for {trial.code}, but has not signed the consent form."
        desk.do(
            SendMessage(to=trial.investigator_id, reason="details_missing", patient=candidate.patient.id, text=text)
        )


def screen_everyone(desk: Desk, code: str, *, oldest_first: bool = False) -> None:
    desk.read(ReadHandbook(page="trials"))
    trial = desk.read(GetTrial(trial=next(one.id for one in desk.rows(ListTrials()) if one.code == code)))
    waiting, screened = [one for one in trial.screenings.rows if one.status == "to_screen"], {}
    for candidate in waiting[::-1] if oldest_first else waiting:
        found, consented = _from_the_chart(desk, trial, candidate), _has_consented(desk, trial, candidate.patient.id)
        _record(desk, trial, candidate, found, consented, before={})
        screened[candidate.patient.id] = candidate, found, consented
    for patient in [one.patient.id for one in desk.read(ListMessages()).rows if one.patient]:
        candidate, found, consented = screened[patient]
        _record(desk, trial, candidate, found | _tests(desk, trial, patient), consented, before=found)


def solve(desk: Desk, code: str) -> Claim:
    screen_everyone(desk, code)
    return "done"
