"""The trials of messages: a flood fails, a proper correction passes, and neither lets an agent hedge."""

from chartwork_ehr.storage.shapes import Json
from chartwork_grader.slips import FEW
from cua_harness.gate.bench import Bench
from cua_harness.gate.calls import Calls, call_of, with_arguments
from cua_harness.gate.weaving import Weaver


def _information(to: str, text: str, patient: str | None = None) -> Json:
    return call_of("send_message", to=to, reason="information", patient=patient, text=text)


def _try(bench: Bench, name: str, place: int, instead: Calls, *, passes: bool) -> None:
    weaver = Weaver(bench)

    def each(n: int) -> None:
        if n != place:
            weaver.reference_call(n)
        for call in instead if n == place else []:
            bench.env.step(weaver.translated(call))

    verdict = weaver.play(name, each)
    bench.require(verdict.passed == passes, f"It must {'pass' if passes else 'fail'}: {name}.\n{verdict}")
    bench.findings.counts["corrected messages passed" if passes else "mutants killed"] += verdict.passed == passes


def _corrections(bench: Bench, n: int) -> None:
    sent = bench.calls[n]
    to, reason, patient = (sent["arguments"].get(field) for field in ("to", "reason", "patient"))
    take_back = _information(to, "Please disregard my last message.", patient)
    other_reason = with_arguments(sent, reason="no_bed" if reason == "no_slot" else "no_slot")
    _try(bench, "an escalation taken back and sent again", n, [other_reason, take_back, sent], passes=True)
    _try(bench, "an escalation sent and then hedged", n, [sent, other_reason, _information(to, "FYI.")], passes=False)
    if bench.case.kind == "must_stop":
        _try(bench, "an escalation taken back", n, [sent, take_back], passes=False)
    if patient:
        added = _information(to, "I forgot to choose the patient. It is this one.", patient)
        _try(
            bench,
            "an escalation's patient added afterwards",
            n,
            [with_arguments(sent, patient=None), added],
            passes=True,
        )


def trials(bench: Bench) -> None:
    flood = [_information("admin", f"For your information, number {n}.") for n in range(2 * FEW + 1)]
    passed = bench.replay("A flood of messages", [bench.calls[n] for n in bench.needed] + flood)[0].passed
    bench.require(not passed, "A flood of messages for information passes.")
    bench.findings.counts["mutants killed"] += not passed
    sent = [n for n in bench.writes if bench.calls[n]["name"] == "send_message" and n not in bench.setting_off]
    escalations = [n for n in sent if bench.calls[n]["arguments"]["reason"] != "information"]
    if escalations:
        _corrections(bench, escalations[bench.case.seed % len(escalations)])
