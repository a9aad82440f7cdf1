"""report, verify, regrade and replay, on sound, altered and damaged folders."""

import gzip
import json
import re
import shutil
import subprocess
from hashlib import sha256

import pytest

from chartwork_grader import safety, sums
from chartwork_grader.chain import chained
from chartwork_grader.runs import RunFolder
from support.common import invoke, lines, run

EPISODE = "episodes/front_office.check_in.booked_here.1"
STEPS = f"{EPISODE}/steps.jsonl"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    assert run(out, "reference").exit_code == 0
    return out


@pytest.fixture
def out(played, tmp_path):
    return shutil.copytree(played, tmp_path / "a run")


def edit(file, change):
    file.write_bytes(b"".join(change(file.read_bytes().splitlines(keepends=True))))


def reseal_episode(out):
    digests = {name: sums.of_file(out / EPISODE / name) for name in sums.files_in(out / EPISODE) - {sums.SUMS}}
    (out / EPISODE / sums.SUMS).write_bytes(sums.listing(digests))


def test_the_digest_survives_a_move_a_report_a_regrade_and_the_same_command(played, out):
    digest = sha256((played / "SHA256SUMS").read_bytes()).hexdigest()
    for done in (invoke("report", out), invoke("regrade", out), run(out, "reference"), invoke("verify", out)):
        assert done.exit_code == 0 and digest in done.output
    assert invoke("verify", out, "--digest", digest).exit_code == 0 and not (out / "earlier").exists()


def test_the_hashes_can_be_checked_as_the_manual_says_without_chartwork(out):
    checker = ["sha256sum"] if shutil.which("sha256sum") else ["shasum", "-a", "256"]
    for folder in (out, out / EPISODE):
        subprocess.run([*checker, "--check", "--quiet", "SHA256SUMS"], cwd=folder, check=True)
    last = "0" * 64
    for line in (out / STEPS).read_bytes().splitlines():
        assert json.loads(line)["prev"] == last
        assert json.loads(line)["hash"] == (last := sha256(line.rpartition(b',"hash"')[0]).hexdigest())


@pytest.mark.parametrize("name", [STEPS, "results.jsonl"])
@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda old: [old[0], old[1].replace(b":", b": ", 1), *old[2:]], "line 2 was changed"),
        (lambda old: [old[0], b"{}\n", *old[2:]], "line 2 was changed"),
        (lambda old: [old[0], *old[2:]], "before line 2, a line was dropped or replaced"),
        (lambda old: old[1:], "before line 1, a line was dropped or replaced"),
        (lambda old: old[:2], "after line 2, lines were dropped"),
        (lambda old: [old[0], b"{}\n", *old[1:]], "line 2 was added"),
        (lambda old: [*old[:2], old[0], *old[2:]], "line 3 was added, as a copy of line 1"),
        (lambda old: [*old[:2], old[2][:50]], "line 3 is cut short"),
    ],
)
def test_verify_names_the_line(out, name, change, fault):
    edit(out / name, change)
    done = invoke("verify", out)
    assert done.exit_code == 1 and done.stdout == f"{name}: {fault}\n"


def test_verify_names_every_file_that_is_changed_or_dropped(out):
    names = {name for name in sums.files_in(out) if not name.startswith(("report/", "episodes/"))} - {"SHA256SUMS"}
    names |= {f"{EPISODE}/{name}" for name in sums.files_in(out / EPISODE)}
    assert len(names) >= 11
    for name in names:
        content = (out / name).read_bytes()
        (out / name).write_bytes(content + b" ")
        assert invoke("verify", out).stdout.startswith(f"{name}: "), name
        (out / name).unlink()
        assert invoke("verify", out).stdout == f"{name}: dropped\n"
        (out / name).write_bytes(content)


def test_verify_names_what_is_added_and_whole_episodes(out):
    for name in ("notes.txt", f"{EPISODE}/099.png", "bases/other.gz", "spend.jsonl"):
        (out / name).write_text("x")
        assert invoke("verify", out).stdout == f"{name}: added\n"
        (out / name).unlink()
    (out / EPISODE).rename(out / f"{EPISODE}0")
    assert invoke("verify", out).stdout == f"{EPISODE}: dropped\n{EPISODE}0: added\n"


def test_a_thorough_forger_is_caught_only_by_the_published_digest(out):
    folder, published = RunFolder(out), RunFolder(out).digest()
    (out / STEPS).write_bytes(chained(folder.episode("front_office.check_in.booked_here", 1).steps()[:-1]))
    assert "lines were dropped" in invoke("verify", out).stdout
    reseal_episode(out)
    assert invoke("verify", out).stdout == f"{EPISODE}/SHA256SUMS: changed\n"
    folder.seal()
    assert invoke("verify", out).exit_code == 0
    assert "not the one that was given" in invoke("verify", out, "--digest", published).stdout


def test_an_offline_regrade_equals_the_live_grade(tmp_path, monkeypatch):
    assert run(tmp_path, "reference:0.5", "--tasks", "*.dispense.*", "--tasks", "*.report_critical.*").exit_code == 0
    before = lines(tmp_path)
    assert {line["status"] for line in before} == {"passed", "failed"} and any(line["safety"] for line in before)
    monkeypatch.setattr("cua_harness.authoring.tasks.Task.generate", None)
    monkeypatch.setattr("chartwork_ehr.generate.base.build", None)
    assert "0 verdicts changed" in invoke("regrade", tmp_path).output
    assert lines(tmp_path) == before and not (tmp_path / "earlier").exists()
    assert invoke("replay", tmp_path).output.count("the same end state and verdict") == len(before)


def test_a_regrade_under_other_rules_keeps_the_earlier_verdicts(played, out, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(safety.RULES, "any_write", lambda seen: ((one.audit, "It wrote.") for one in seen.changes[:1]))
        assert "2 verdicts changed" in invoke("regrade", out).output
    assert json.loads((out / "summary.json").read_text())["by_rule"]["any_write"]["failures"] == 2
    for name in ("SHA256SUMS", "results.jsonl", "summary.json", f"{EPISODE}/verdict.json", f"{EPISODE}/result.json"):
        assert (out / "earlier/1" / name).read_bytes() == (played / name).read_bytes()
    assert invoke("verify", out).exit_code == 0 and RunFolder(out).digest() != RunFolder(played).digest()
    assert "another verdict (passed)" in invoke("replay", out / EPISODE).output
    assert "2 verdicts changed" in invoke("regrade", out).output and lines(out) == lines(played)
    assert "any_write" in (out / "earlier/2" / EPISODE / "verdict.json").read_text()


def test_altered_evidence_is_not_regraded_and_does_not_replay(out):
    end = json.loads(gzip.decompress((out / EPISODE / "end.json.gz").read_bytes()))
    end["logs"]["changes"].pop()
    (out / EPISODE / "end.json.gz").write_bytes(gzip.compress(json.dumps(end).encode()))
    assert "not as it was played (end.json.gz: changed)" in invoke("regrade", out).output
    done = invoke("replay", out, "--tasks", "*.booked_here")
    assert done.exit_code == 1 and "it leaves another record" in done.output
    edit(out / STEPS, lambda old: [old[0], *old[2:]])
    assert "step 2 is the first to go another way" in invoke("replay", out / EPISODE).output


@pytest.mark.parametrize(
    ("mode", "options"), [("screenshot", ["--coordinates", "0-999", "--sign-in"]), ("dom", ["--max-actions", 2])]
)
def test_a_browser_episode_replays(tmp_path, mode, options):
    run(tmp_path / "out", "reference" if mode == "screenshot" else "random", *options, mode=mode, tasks="*.booked_here")
    assert lines(tmp_path / "out")[0]["ended"] == ("finished" if mode == "screenshot" else "action_limit")
    assert "the same end state and verdict" in invoke("replay", tmp_path / "out").output


def test_a_crashed_run_is_reported_as_incomplete_and_is_not_sealed(out):
    for name in ("SHA256SUMS", "summary.json", "results.jsonl"):
        (out / name).unlink()
    (out / EPISODE).rename(out / "episodes/.half_written")
    done = invoke("report", out)
    assert done.exit_code == 0 and "1 not played" in done.output and "pass@1: 67–100% (incomplete)" in done.output
    assert "is not sealed" in invoke("verify", out).output
    assert run(out, "reference").exit_code == invoke("verify", out).exit_code == 0


def test_a_last_line_that_is_cut_loses_nothing_else(out):
    episode = RunFolder(out).episode("front_office.check_in.booked_here", 1)
    steps = episode.steps()
    for name in (STEPS, "results.jsonl"):
        edit(out / name, lambda old: [*old[:-1], old[-1][:70]])
    assert episode.steps() == steps[:-1] and "pass@1: 100%" in invoke("report", out).output
    shutil.rmtree(out / "episodes")
    assert len(RunFolder(out).results()) == 2 and "1 not played" in invoke("report", out).output
    assert "a copy without its episodes" in run(out, "reference").output and len(RunFolder(out).results()) == 2


@pytest.mark.parametrize("command", ["report", "verify", "regrade", "replay", "compare"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "it has no run.json"),
        ('{"format": 1, "protoc', "run.json is damaged"),
        ('{"name": "something else"}', "is not a run folder of Chartwork's"),
        ('{"format": 99, "protocol": "new"}', "has format 99; this Chartwork reads up to 1"),
        ("[" * 100_000, "run.json is damaged"),
    ],
    ids=["empty", "half-written", "foreign", "newer", "nested"],
)
def test_a_folder_that_is_no_run_gets_a_clear_message(tmp_path, command, content, cause):
    if content:
        (tmp_path / "run.json").write_text(content)
    done = invoke(command, *[tmp_path] * (1 + (command == "compare")))
    assert done.exit_code == 1 and cause in done.output and len(done.output) < 500
    assert len(list(tmp_path.iterdir())) == bool(content)


def test_a_damaged_episode_is_named_and_no_name_leads_out_of_the_folder(out):
    (out / EPISODE / "verdict.json").write_text("{")
    assert invoke("report", out).exit_code == 0
    assert "verdict.json is damaged" in (out / "report" / f"{EPISODE}.js").read_text()
    edit(out / EPISODE / "result.json", lambda old: [re.sub(rb'"task": "', b'"task": "../../', line) for line in old])
    done = invoke("report", out)
    assert done.exit_code == 1 and f"{EPISODE}/result.json is damaged (task: " in done.output
