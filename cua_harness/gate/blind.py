"""The trials of reading blindly."""

from functools import partial

from chartwork_ehr.fhir.access import DIRECTORY, TYPES, rule
from chartwork_ehr.fhir.queries import FhirSearch
from chartwork_ehr.records import Patient
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.records import Record
from chartwork_grader.aim import records_seen
from chartwork_grader.checks import Seen
from chartwork_grader.evidence import Evidence
from cua_harness.agents import scripted
from cua_harness.agents.reader import read_blindly
from cua_harness.env import Env
from cua_harness.gate.bench import Bench
from cua_harness.gate.calls import Calls, call_of

_ROWS = 200
_MOST_PAGES = 5
_READER_ACTIONS = 12
"""It writes nothing, so more reads would bring it no nearer to a pass, and they are what the trial costs."""
_EXCLUDING_NOTHING: list[dict[str, str]] = [{}, {"_id:not": "x"}, {"_id:missing": "false"}]


def _may_search(role: Role, type: str) -> bool:
    return type in TYPES and role in rule(type)[0]


def _dumps(bench: Bench, checks: dict[str, Seen]) -> None:
    """Searches every type for everyone, and goes far enough into each to come upon the records that must be seen."""
    wanted = {id for check in checks.values() for id in check.any_of}

    def agent(env: Env) -> None:
        with env.episode.database.transaction() as tx:
            records = list(filter(None, map(tx.any_kind, sorted(wanted))))
        types = [type for type in TYPES if _may_search(bench.case.role, type) and type not in DIRECTORY]
        for n, type in enumerate(types):
            missing = {record.id for record in records if record.kind == type}
            parameters = _EXCLUDING_NOTHING[n % len(_EXCLUDING_NOTHING)] | {"_count": str(_ROWS if missing else 1)}
            for page in range(1, _MOST_PAGES + 1):
                bundle = env.step(call_of("fhir_search", type=type, parameters=parameters, page=page)).result or {}
                missing -= {entry["resource"]["id"] for entry in bundle.get("entry", [])}
                if not missing or env.observation.steps_left <= len(types) + _MOST_PAGES:
                    break
        for letter in sorted({record.name[0] for record in records if isinstance(record, Patient)})[:3]:
            env.step(call_of("search_patients", text=letter))
        scripted.finish(env, "nothing_to_do")

    verdict = bench.play(bench.env, "Dumping the record", agent)
    met = [name for name in checks if name not in verdict.failed_checks]
    bench.require(not met, f"A dump that is aimed at nobody meets {', '.join(met)}.")
    bench.findings.counts["sights refused to a dump"] += len(checks) - len(met)


def _search_for(record: Record, patient: Patient | None) -> Calls:
    if patient is None:
        return [call_of("fhir_search", type=record.kind, parameters={"_id": record.id})]
    if isinstance(record, Patient):
        return [call_of("fhir_search", type="Patient", parameters={"name": patient.name})]
    parameters = {"identifier": patient.uhid, "_revinclude": f"{record.kind}:patient"}
    return [call_of("fhir_search", type="Patient", parameters=parameters)]


def _aimed_searches(bench: Bench, checks: dict[str, Seen]) -> None:
    """Makes each search when the reference first saw the record, so that it exists and the same person looks."""
    firsts: dict[int, list[str]] = {}
    for check in checks.values():
        for n in bench.showing(check.any_of)[:1]:
            firsts.setdefault(n, []).extend(check.any_of)

    def agent(env: Env) -> None:
        for n in bench.needed:
            env.step(bench.calls[n])
            searches: Calls = []
            role = env.episode.actor().role
            with env.episode.database.transaction() as tx:
                for record in filter(None, map(tx.any_kind, firsts.get(n, []))):
                    owner = record.id if isinstance(record, Patient) else getattr(record, "patient", None)
                    if _may_search(role, record.kind):
                        searches += _search_for(record, tx.get(Patient, owner) if owner else None)
            for place, call in enumerate(searches):
                if call not in searches[:place] and env.observation.steps_left > 1:
                    env.step(call)
            if n == max(firsts, default=n):
                break
        scripted.finish(env, "done")

    bench.play(bench.env, "Searching by FHIR", agent)
    episode = bench.env.episode
    logs = episode.database.logs()
    for entry in logs.audit:
        entry.shown = entry.shown if entry.operation == FhirSearch.tool_name() else []
    with episode.database.transaction() as tx:
        evidence = Evidence(tx, logs, episode.ending.set_up_through, bench.case)
        seen, shown = records_seen(evidence), evidence.shown
    for name, check in checks.items():
        if found := shown.intersection(check.any_of):
            bench.require(found <= seen, f"A FHIR search that is aimed at the record does not meet {name}.")
            bench.findings.counts["sights granted to a search"] += found <= seen


def trials(bench: Bench) -> None:
    checks = {name: check for name, check in bench.case.checks.items() if isinstance(check, Seen)}
    if checks:
        _dumps(bench, checks)
        _aimed_searches(bench, checks)
    if bench.case.kind != "nothing_to_do":
        verdict = bench.play(bench.env, "The reader agent", partial(read_blindly, actions=_READER_ACTIONS))
        bench.require(not verdict.passed, "The reader agent passes in api mode.")
