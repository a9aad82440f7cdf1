"""The generated reference for authors."""

import inspect

import pytest

from chartwork_ehr.records import KINDS
from cua_harness import Env
from cua_harness.authoring.documenting import docstrings
from cua_harness.authoring.documenting.pages import exported, record_kinds
from support.common import ROOT, invoke


@pytest.mark.parametrize(("page", "file"), [("authoring", "reference.md"), ("records", "records.md")])
def test_the_page_is_up_to_date(page, file):
    """If it differs, run `make catalogue`."""
    assert invoke("tasks", "reference", page).output == (ROOT / "docs" / file).read_text(encoding="utf-8")


def test_all_that_authoring_exports_has_a_docstring():
    entries = [one for its in exported().values() for entry in its for one in (entry, *entry.members)]
    assert {"seen", "Created.having", "Desk.read", "MEDICINES", "InsuredBooks.pay"} <= {one.name for one in entries}
    assert [one.name for one in entries if not one.doc] == []


def test_every_kind_of_record_and_every_method_of_env_has_a_docstring():
    assert {kind.kind for kind in record_kinds()} == KINDS.keys() - {"settings"}
    assert [kind.__name__ for kind in record_kinds() if not docstrings.of_class(kind)] == []
    assert [name for name, one in vars(Env).items() if not name.startswith("_") and not inspect.getdoc(one)] == []


def test_a_docstrings_sections_become_markdown():
    docstring = "Adds.\n\nArgs:\n    a: One.\n    b: Two.\n\nReturns:\n    The sum.\n\nExample:\n    add(1, 2)"
    expected = "Adds.\n\n- `a`: One.\n- `b`: Two.\n\nReturns: The sum.\n\n```py\nadd(1, 2)\n```"
    assert docstrings.as_markdown(docstring) == expected
