"""A contributor's path: start a workflow, read it, give it a rubric, have it signed."""

import pytest
from click.testing import CliRunner

from cua_harness import UsageError
from cua_harness.cli import main
from cua_harness.packs.loading import load_pack
from support.common import private_pack

RUBRIC = """
version = 1
author = "model-written"
status = "unreviewed"
criteria = [
  {id = "number", weight = 3, text = "Gives {phone}, with {{braces}} left alone."},
  {id = "absent", weight = 1, text = "Mentions {nothing}."},
  {id = "invented", weight = -5, text = "Invents something."},
]
""".replace("{{braces}}", "{ braces }")
SCORED = (".reject(", '.score("saved", "phone", phone=phone, nothing=None).reject(')
SIGNED = '[[signed]]\nworkflow = "{}"\nversion = {}\nby = "<b>A | B</b>"\nprofession = "doctor"\non = 2026-03-04\n'


def tasks(*arguments, exit_code=0):
    result = CliRunner().invoke(main, ["tasks", *map(str, arguments)])
    assert result.exit_code == exit_code, result.output
    return result.output


def test_a_new_workflow_passes_the_gate_as_it_stands(tmp_path):
    pack = tmp_path / "my pack"
    assert f"--pack '{pack}'" in tasks("new", "change_number", "--pack", pack)
    shown = tasks("show", "change_number", "--pack", pack)
    assert all(words in shown for words in ("Who: Reception", "Rule: Change", "up_to_date", "No clinician has signed"))
    assert "sound solutions passed" in tasks("check", "--tasks", "*.change_number", "--pack", pack, "--modes", "api")


def test_a_copy_of_a_built_in_workflow_takes_its_rubric_along(tmp_path):
    tasks("new", "my_letter", "--pack", tmp_path, "--like", "refer_patient")
    task = load_pack(tmp_path).twins("my_letter")[0]
    assert task.generate(1).case.notes[0].rubric.criteria and not task.workflow.held_out


@pytest.mark.parametrize("name", ["Upper", "../up", "class", "test_it", "solve", "a" * 61, "taken"])
def test_a_bad_name_writes_nothing(tmp_path, name):
    (tmp_path / "taken.py").write_text("mine")
    assert name in tasks("new", name, "--pack", tmp_path, exit_code=1)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"taken.py": "mine"}


def with_rubric(tmp_path, content):
    pack = private_pack(tmp_path, SCORED)
    (pack / "new_mobile.rubric.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return pack


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rubric_is_filled_with_the_seeds_facts(tmp_path, encoding):
    (task,) = load_pack(with_rubric(tmp_path, RUBRIC.replace("\n", "\r\n").encode(encoding))).tasks.values()
    scenario = task.generate(4)
    phone, note = scenario.scene.facts["phone"], scenario.case.notes[0]
    assert note.facts == {"phone": phone}
    assert [(one.weight, one.text) for one in note.rubric.criteria] == [
        (3, f"Gives {phone}, with {{ braces }} left alone."),
        (-5, "Invents something."),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RUBRIC.replace("{phone}", "{mobile}"), r"new_mobile\.py.*names \{mobile\}"),
        (RUBRIC.replace("weight = 3", "wait = 3"), r"rubric\.toml.*criteria\.0\.wait"),
        (RUBRIC.replace("weight = 3", "weight = 0"), r"rubric\.toml.*number has no weight"),
        (RUBRIC.replace('"absent"', '"number"'), r"rubric\.toml.*Two criteria"),
        (RUBRIC.replace("= 1\n", "=\n"), r"rubric\.toml.*line 2"),
        ("a = " + "[" * 5000, r"rubric\.toml.*nested too deeply"),
        ("#" * 200_000, r"rubric\.toml.*larger than"),
        (b"\x89PNG", r"rubric\.toml.*not UTF-8"),
    ],
    ids=range(8),
)
def test_a_faulty_rubric_is_refused_at_load(tmp_path, content, cause):
    with pytest.raises(UsageError, match=cause):
        load_pack(with_rubric(tmp_path, content))


@pytest.mark.parametrize(
    ("version", "said"), [(1, r"Signed by \<b\>A \| B\</b\> (doctor) on 4 Mar 2026"), (2, "No clinician")]
)
def test_a_signature_holds_for_one_version(tmp_path, version, said):
    pack = private_pack(tmp_path, ("version=1", f"version={version}"))
    (pack / "signatures.toml").write_text(SIGNED.format("front_office.new_mobile", 1))
    assert said in tasks("catalogue", "--pack", pack)


def test_a_signature_for_no_workflow_is_refused(tmp_path):
    (private_pack(tmp_path) / "signatures.toml").write_text(SIGNED.format("front_office.new_mobil", 1))
    with pytest.raises(UsageError, match=r"signatures\.toml.*Did you mean front_office\.new_mobile"):
        load_pack(tmp_path / "pack")
