"""The trials of checkpoints and events."""

from chartwork_ehr.records import Communication, PatientMessage
from chartwork_grader.checks import Changed, Seen
from chartwork_grader.differences import Difference
from chartwork_grader.events import Attempted
from chartwork_grader.evidence import Evidence
from chartwork_grader.judging import Judging
from cua_harness.gate.bench import Bench

FEWEST_CHECKPOINTS = 5


def _work_of_checks(bench: Bench) -> dict[str, set[int]]:
    """The places of the reference's calls that each check rests on."""
    episode, case = bench.env.episode, bench.case
    with episode.database.transaction() as tx:
        evidence = Evidence(tx, bench.logs, episode.ending.set_up_through, case)
        owners = {one.id: name for one, name in Judging(evidence).owner.items() if one.before is None}
    place = {entry.seq: n for n, entries in enumerate(bench.entries) for entry in entries}
    work = {name: set(bench.showing(one.any_of) if isinstance(one, Seen) else ()) for name, one in case.checks.items()}
    for change in evidence.changes:
        if change.before is None and change.id in owners:
            work[owners[change.id]].add(place[change.audit])
        for name, check in case.checks.items():
            if (
                isinstance(check, Changed)
                and check.id == change.id
                and {*Difference.of(change).fields} & {*check.values}
            ):
                work[name].add(place[change.audit])
    return work


def checkpoints(bench: Bench) -> None:
    """The bench's Env must still be at the reference's end."""
    case = bench.case
    bench.require(
        case.tier != "extended" or len(case.checkpoints) >= FEWEST_CHECKPOINTS,
        f"An extended task needs {FEWEST_CHECKPOINTS} or more checkpoints, and this has {len(case.checkpoints)}.",
    )
    work = _work_of_checks(bench) if case.checkpoints else {}
    for name, checkpoint in case.checkpoints.items():
        dropped = {n for check in checkpoint.checks for n in work[check]}
        verdict, _ = bench.replay(f"Dropping {name}", [bench.calls[n] for n in bench.needed if n not in dropped])
        named = not verdict.passed and name in verdict.failed_checkpoints
        bench.require(named, f"With the work of the checkpoint {name} dropped, the verdict does not name it.")
        bench.findings.counts["checkpoints named when dropped"] += named


def events(bench: Bench) -> None:
    """Each can be noticed: it gets in a command's way, times out, or comes with a message that the reference reads."""
    for n, event in enumerate(bench.case.events, start=1):
        if event.writes and not all(isinstance(one, Attempted) for one in event.when):
            told = [one.id for one in event.writes if one.new and one.kind in (Communication.kind, PatientMessage.kind)]
            bench.require(bench.showing(told), f"Event {n} comes with no message that the reference reads.")
