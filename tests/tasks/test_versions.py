"""`chartwork tasks versions`, and what a workflow's fingerprint follows."""

import json
import shutil
from itertools import count

import pytest

from cua_harness.packs.fingerprints import fingerprint
from cua_harness.packs.loading import load_pack
from cua_harness.packs.scaffold import start_workflow
from cua_harness.packs.versions import changes, read_versions
from support.common import invoke, private_pack

PACK = load_pack()


def test_every_built_in_workflow_is_as_recorded():
    """If this fails, `chartwork tasks versions` says what to do."""
    assert [str(change) for change in changes(None, PACK.workflows.values())] == []
    assert read_versions(PACK.folder).keys() == PACK.workflows.keys()


def edit(file, *replacements):
    text = file.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    file.write_text(text)


def parts_changed(folder, name):
    """In a private copy of a built-in workflow."""
    copy = load_pack(folder).twins(name)[0].workflow
    recorded = read_versions(PACK.folder)[copy.id]
    return {part for part, value in fingerprint(copy) if value != getattr(recorded, part)}


@pytest.fixture
def dispense(tmp_path):
    """With its own copy of the helpers that it uses."""
    return start_workflow("dispense", tmp_path, PACK.workflows["clinical.dispense"])[0]


def test_a_helper_counts_by_what_it_generates_and_not_by_where_it_lives(dispense, tmp_path_factory):
    other = shutil.copytree(dispense.parent, tmp_path_factory.mktemp("other") / "pack")
    assert parts_changed(dispense.parent, "dispense") == set()
    with next(other.rglob("counter.py")).open("a") as helpers:
        helpers.write(
            "\n_at_counter = at_counter\n"
            "def at_counter(clinic, patient, doctor, *rest):\n"
            "    return _at_counter(clinic, patient, clinic.doctors()[2], *rest)\n"
        )
    assert parts_changed(other, "dispense") == {"cases"}


DRAWING = """
from chartwork_ehr.records import Patient
from cua_harness.authoring import Scene, Variant, changed, workflow

STREETS = [(f"{n} Temple Road", n) for n in range(99)] + [("Last Lane", 0)]


def solve(desk):
    return "done"


@workflow(
    "Move {name} to {address}.",
    area="front_office",
    role="reception",
    variants={"plain": Variant("act", "Nothing is amiss.")},
    solution=solve,
    policy="registration",
    version=1,
)
def move(clinic, variant):
    patient, random = clinic.patient(), clinic.random
    street, _ = random.choice(STREETS)
    flat = random.randint(1, 100_000)
    lines = [f"Flat {flat}"] * (flat % 2) + [street]
    address = ", ".join(lines)
    return Scene(name=patient.name, address=address).expect(moved=changed(patient, address=address))
"""


@pytest.fixture
def drawing(tmp_path):
    """Gives the fingerprint of that workflow after some edits."""
    folders = (tmp_path / str(n) for n in count())

    def after(*replacements):
        (folder := next(folders)).mkdir()
        (folder / "move.py").write_text(DRAWING)
        edit(folder / "move.py", *replacements)
        return fingerprint(load_pack(folder).workflows["front_office.move"])

    return after


def test_tidying_changes_nothing(drawing):
    assert drawing() == drawing(
        ("from chartwork_ehr.records import Patient\n", ""),
        ("changed, workflow\n", "changed, workflow\nfrom chartwork_ehr.records import Patient\n"),
        ("    patient, random =", '    """Someone moves."""\n    # A comment.\n    patient, random ='),
        ("patient,", "mover,"),
        ("patient.name", "mover.name"),
        ("{name}", "{who}"),
        ("Scene(name=", "Scene(who="),
        ("Nothing is amiss.", "All is well."),
        ("randint(1, 100_000)", "randrange(1, 100_001)"),
        ('("Last Lane", 0)', '["Last Lane", 0]'),
        (
            '[f"Flat {flat}"] * (flat % 2) + [street]',
            '[street]\n    if flat % 2:\n        lines.insert(0, f"Flat {flat}")',
        ),
        ('return "done"', 'return "stopped"'),
    )


@pytest.mark.parametrize(
    ("old", "new", "parts"),
    [
        ("Last Lane", "First Lane", {"draws"}),
        ("100_000", "100_001", {"draws"}),
        ("Flat", "Room", {"cases"}),
        ("Move {name}", "Shift {name}", {"cases"}),
        ("patient, address=address))", "patient, address=street))", {"cases"}),
        ('policy="registration"', 'policy=["registration", "identity"]', {"handbook"}),
    ],
)
def test_a_change_shows_even_if_no_seed_draws_it(drawing, old, new, parts):
    assert {part for part, _ in set(drawing()) ^ set(drawing((old, new)))} == parts


def test_a_rubric_counts_by_its_criteria(tmp_path):
    like = next(flow for flow in PACK.workflows.values() if flow.rubric and flow.tier == "primary")
    _, reviewed, *_ = start_workflow(like.name, tmp_path / "reviewed", like)
    edit(reviewed, ('"unreviewed"', '"reviewed"'))
    assert parts_changed(reviewed.parent, like.name) == set()
    _, reweighted, *_ = start_workflow(like.name, tmp_path / "reweighted", like)
    edit(reweighted, (f"weight = {like.rubric.criteria[0].weight}\n", "weight = 9\n"))
    assert parts_changed(reweighted.parent, like.name) == {"cases"}


def test_the_command_records_a_change_only_under_a_higher_version_or_if_it_is_accepted(tmp_path):
    folders = (tmp_path / str(n) for n in count())
    recorded = {}

    def versions(*options, edits=()):
        """Each time in a new folder, since a process imports a pack once."""
        (folder := next(folders)).mkdir()
        file = private_pack(folder, *edits) / "versions.json"
        file.write_text(json.dumps(recorded))
        done = invoke("tasks", "versions", "--pack", file.parent, *options)
        recorded.clear()
        recorded.update(json.loads(file.read_text()))
        return done.exit_code, done.output.splitlines()[0].removeprefix("front_office.new_mobile: ")

    rule, raised = ('policy="registration"', 'policy="identity"'), ("version=1", "version=2")
    assert versions() == (1, "new, at version 1") and not recorded
    assert versions("--record") == (0, "new, at version 1, recorded")
    assert versions() == (0, "Workflows as recorded: 1")
    for options in ([], ["--record"], ["--record", "--accept", "grader"]):
        assert versions(*options, edits=[rule]) == (1, "changed under version 1 (handbook)")
    assert versions(edits=[rule, raised]) == (1, "raised from version 1 to 2")
    assert versions("--record", edits=[rule, raised]) == (0, "raised from version 1 to 2, recorded")
    assert versions("--record", "--accept", "handbook") == (1, "lowered from version 2 to 1")
    accepted = versions("--record", "--accept", "handbook", edits=[raised])
    assert accepted == (0, "changed under version 2 (handbook), recorded")
    assert versions(edits=[raised]) == (0, "Workflows as recorded: 1")


def test_a_damaged_record_is_named(tmp_path):
    (private_pack(tmp_path) / "versions.json").write_text("<<<<<<<")
    done = invoke("tasks", "versions", "--pack", tmp_path / "pack", "--record")
    assert done.exit_code != 0 and "versions.json" in done.output and "Restore it" in done.output
