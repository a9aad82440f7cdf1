"""The files that people edit, as their editors save them."""

import os
from datetime import date

import pytest

from cua_harness.basics.credentials import load_dotenv
from cua_harness.basics.errors import UsageError
from cua_harness.packs.signatures import FILE, Signature, add_signature, read_signatures

FIRST = Signature(by="Dr Rao", profession="physician", workflow="clinical.one", version=1, on=date(2026, 1, 31))
SECOND = Signature(by='Zoë "Z" D\\Souza', profession="nurse", workflow="clinical.two", version=2, on=date(2026, 2, 1))
FIELDS = ['workflow = "clinical.one"', 'by = "Dr Rao"', 'profession = "physician"', "version = 1", "on = 2026-01-31"]
AS_TABLES = "\n".join(["# Signed in Mysuru", "[[signed]]", *FIELDS])
AS_A_LIST = f"# Signed in Mysuru\nsigned = [{{{', '.join(FIELDS)}}}]\n"
MARKED = ["utf-8", "utf-16-le", "utf-16-be"]


@pytest.mark.parametrize("encoding", MARKED)
@pytest.mark.parametrize(
    "text",
    [AS_TABLES, AS_TABLES + " # by post", AS_TABLES.replace("\n", "\r\n") + "\r\n", AS_A_LIST],
    ids=["no last newline", "last comment", "crlf", "list"],
)
def test_signing_keeps_the_signatures_and_comments_in_the_file(tmp_path, text, encoding):
    (tmp_path / FILE).write_bytes(f"\ufeff{text}".encode(encoding))
    add_signature(tmp_path, SECOND)
    assert read_signatures(tmp_path) == [FIRST, SECOND]
    written = (tmp_path / FILE).read_text(encoding="utf-8")
    assert "# Signed in Mysuru" in written and written.count("#") == text.count("#")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# Zoë".encode("cp1252"), "Save it as UTF-8"),
        (AS_TABLES.encode("utf-16-le"), "Save it as UTF-8"),
        (b"signed = 3", "signed"),
        (b"[[signed]\n", "line 1"),
    ],
)
def test_signing_leaves_a_faulty_file_as_it_was_and_names_the_cause(tmp_path, content, cause):
    (tmp_path / FILE).write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        add_signature(tmp_path, SECOND)
    assert (tmp_path / FILE).read_bytes() == content


@pytest.mark.parametrize("encoding", MARKED)
def test_dotenv_is_read_as_windows_saves_it(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"SECOND": "the environment's"})
    (tmp_path / ".env").write_bytes("\ufeffFIRST=Zoë\r\nSECOND=2\r\n".encode(encoding))
    assert load_dotenv() == ["FIRST", "SECOND"]
    assert (os.environ["FIRST"], os.environ["SECOND"]) == ("Zoë", "the environment's")
