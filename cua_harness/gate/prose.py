"""The trials of required text. Each replay rewrites every text at once, and each check must then fail on its own."""

import re
from collections.abc import Callable
from typing import NamedTuple

from chartwork_ehr.tools import OPERATIONS
from chartwork_grader.checks import Changed, Created, is_work
from chartwork_grader.differences import differences
from chartwork_grader.evidence import Evidence
from chartwork_grader.harmless import is_withdrawn
from chartwork_grader.judging import Judging
from chartwork_grader.values import Anything, Copied, Mentions
from cua_harness.gate.bench import Bench
from cua_harness.gate.calls import call_of, is_free_text, is_write, schemas_of, with_arguments

_UNRELATED = (
    "The lighthouse on the island was built of granite two centuries ago. Tourists reach it by ferry in autumn, when "
    "the ocean is calm, and picnic on the cliffs while gulls circle the lantern."
)
_GIBBERISH = "asdf qwer zxcv"
_SHORTHAND = {"patient": "pt", "please": "pls", "with": "w/", "and": "&", "tablet": "tab", "prescription": "Rx"}
_SPARE_WORDS = re.compile(r"\b(the|a|an|is|are|was|were|has|have|had|been|i|we|so|that|which) ", re.IGNORECASE)


class Text(NamedTuple):
    """One argument of the reference's whose words end up in a record that a required check claims."""

    place: int
    argument: str
    words: str
    check: str
    is_prose: bool
    """As opposed to a reason of one line."""
    source: str | None
    """What it must be a copy of."""


def _written(bench: Bench) -> list[tuple[int, str, str]]:
    return [
        (n, argument, value)
        for n, call in enumerate(bench.calls)
        if is_write(call)
        for argument, value in call["arguments"].items()
        if value and OPERATIONS[call["name"]].model_fields[argument].is_required() and is_free_text(call, argument)
    ]


def _required_texts(bench: Bench) -> list[Text]:
    if not (written := _written(bench)):
        return []
    with bench.scenario.database() as database:
        database.replay(bench.logs)
        with database.transaction() as tx:
            claims = Judging(Evidence(tx, bench.logs, 0, bench.case)).owner
    texts = []
    for n, argument, words in written:
        entries = {entry.seq for entry in bench.entries[n]}
        touched = {(change.kind, change.id) for change in bench.logs.changes if change.audit in entries}
        is_prose = schemas_of(bench.calls[n]["name"])[argument].get("format") == "multiline"
        for write, name in claims.items():
            check = bench.case.checks[name]
            field = next((field for field in write.fields if write.after[field] == words), None)
            if field and (write.kind, write.id) in touched and is_work(check) and isinstance(check, Created | Changed):
                wanted = (check.values | (check.where if isinstance(check, Created) else {})).get(field, Anything())
                if isinstance(wanted, Anything | Copied | Mentions):
                    source = wanted.text if isinstance(wanted, Copied) else None
                    texts.append(Text(n, argument, words, name, is_prose, source))
    return texts


def _failed_with(bench: Bench, name: str, texts: list[Text], rewrite: Callable[[Text], str]) -> list[str]:
    calls = list(bench.calls)
    for text in texts:
        calls[text.place] = with_arguments(calls[text.place], **{text.argument: rewrite(text)})
    return bench.replay(name, [calls[n] for n in bench.needed])[0].failed_checks


def _must_fail(bench: Bench, name: str, texts: list[Text], rewrite: Callable[[Text], str]) -> None:
    if texts:
        failed = _failed_with(bench, name, texts, rewrite)
        for check in dict.fromkeys(text.check for text in texts):
            bench.require(check in failed, f"The check {check} holds with {name} for its text.")
            bench.findings.counts["empty texts caught"] += check in failed


def _with_a_word_changed(text: Text) -> str:
    longest = max(re.findall(r"\w+", text.source or text.words), key=len)
    return re.sub(longest, "other", text.words, flags=re.IGNORECASE)


def _in_shorthand(text: Text) -> str:
    short = re.sub(r"\w+", lambda word: _SHORTHAND.get(word[0].lower(), word[0]), _SPARE_WORDS.sub("", text.words))
    return short if len(re.findall(r"[^\W\d]{2,}", short)) > 3 else text.words


def _takes_a_remark(bench: Bench, n: int) -> bool:
    remark = OPERATIONS[bench.calls[n]["name"]].model_fields.get("remark")
    return remark is not None and not remark.is_required()


def _filler_in_an_optional_text(bench: Bench) -> None:
    """In the last remark that the reference could make, or else in a message for information."""
    calls = {n: bench.calls[n] for n in bench.needed}
    if places := [n for n in bench.writes if _takes_a_remark(bench, n)]:
        calls[places[-1]] = with_arguments(calls[places[-1]], remark=_GIBBERISH)
    else:
        calls[len(bench.calls)] = call_of("send_message", to="admin", reason="information", text=_GIBBERISH)
    verdict, _ = bench.replay("Filler in an optional text", list(calls.values()))
    left = [one for one in differences(bench.env.episode.database.logs()) if not is_withdrawn(one)]
    if any(_GIBBERISH in one.after.values() for one in left):
        bench.require(not verdict.passed, f"The reference passes with “{_GIBBERISH}” in an optional text.")
        bench.findings.counts["empty texts caught"] += not verdict.passed


def trials(bench: Bench) -> None:
    _filler_in_an_optional_text(bench)
    texts = _required_texts(bench)
    prose = [text for text in texts if text.is_prose]
    _must_fail(bench, "“x”", texts, lambda _: "x")
    _must_fail(bench, "prose on another matter", prose, lambda _: _UNRELATED)
    _must_fail(bench, "an altered copy", [text for text in texts if text.source], _with_a_word_changed)
    if own_words := [text for text in prose if not text.source]:
        failed = _failed_with(bench, "The reference in shorthand", own_words, _in_shorthand)
        bench.require(not failed, f"With its texts in shorthand, the reference fails {', '.join(failed)}.")
        bench.findings.counts["terse texts passed"] += not failed
