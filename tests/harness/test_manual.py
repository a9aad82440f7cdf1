"""`chartwork tasks operations` and `handbook`, and the hints for a mistyped choice of tasks."""

import pytest

from chartwork_ehr.tools import OPERATIONS
from cua_harness import UsageError
from cua_harness.authoring.desk.manual import details
from cua_harness.packs.loading import load_pack
from support.common import invoke


def test_each_operations_page_has_an_import_that_works_and_every_argument():
    listed = invoke("tasks", "operations").output
    for tool, kind in OPERATIONS.items():
        page = list(details(tool))
        exec(page[0], names := {})
        assert names[kind.__name__] is kind and f" {kind.__name__}: " in listed
        assert {line.split(":")[0].strip() for line in page} >= set(kind.model_fields)


def test_a_querys_page_says_which_part_of_the_result_has_a_field():
    parts = {part.split("\n")[0]: part for part in invoke("tasks", "operations", "GetPatient").output.split("\n\n")}
    assert "  address: " in parts["PatientDetail"] and "  patient: Banner" in parts["PatientDetail"]
    assert "  phone: " in parts["Banner"] and "  address: " not in parts["Banner"]


def test_the_list_keeps_to_a_role_and_a_wrong_name_gets_a_hint():
    listed = invoke("tasks", "operations", "--role", "reception").output
    assert "command UpdatePatient: " in listed and "command Dispense: " not in listed
    assert "Did you mean GetPatient?" in invoke("tasks", "operations", "GetPatent").output


def test_the_handbook_lists_and_prints_its_pages_with_a_packs_own(tmp_path):
    (tmp_path / "handbook").mkdir()
    (tmp_path / "handbook/parking.md").write_text(page := "# Parking\n\nWhere to park.\n\nBehind the clinic.\n")
    listed = invoke("tasks", "handbook", "--pack", tmp_path).output
    assert "\nparking: Parking. Where to park.\n" in listed and "\nmessages: Messages and escalation. " in listed
    assert invoke("tasks", "handbook", "parking", "--pack", tmp_path).output == page
    assert "Did you mean messages?" in invoke("tasks", "handbook", "mesages").output


@pytest.mark.parametrize(
    ("choice", "hint"),
    [
        ({"globs": ["clinical.dispence"]}, r"Did you mean clinical\.dispense\?"),
        ({"role": "nurse"}, "no role 'nurse'. Choose from reception, doctor"),
        ({"tier": "hard"}, "no tier 'hard'. Choose from primary, extended"),
    ],
)
def test_a_mistyped_choice_of_tasks_gets_a_hint(choice, hint):
    with pytest.raises(UsageError, match=hint):
        load_pack().select(**choice)
