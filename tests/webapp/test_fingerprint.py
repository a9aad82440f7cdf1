"""What a fingerprint of code follows."""

import pytest

from chartwork_ehr.generate.cache import remembered
from chartwork_ehr.normal_forms import normal_digest
from chartwork_ehr.sources import ehr_sources, imported_by
from chartwork_ehr.tools import OPERATIONS

PYTHON = """import os
from a import b, c
LIMIT = 1
@rule
def first(): ...
@rule
def second(): ...
def f(x):
    total, other = x + 1, 2
    return f"{total:>{other}}"
def g(): ...
"""
SAMPLES = {
    "a.py": PYTHON,
    "a.html": '<p>\n  Due {{ x|join(" ") }}\n</p>\n',
    "a.css": 'a b { content: "/* x */"; top: 0; }\n',
    "a.js": "if (a) {\n  go();\n}\n",
    "a.md": "# Title\n\nNever supply\nexpired stock.\n",
    "a.csv": "a, b\n",
}


@pytest.mark.parametrize(
    ("name", "old", "new", "counts"),
    [
        ("a.py", "import os", '"""About."""\n\nimport os  # A comment.', False),
        ("a.py", "import os\nfrom a import b, c", "from a import c\nfrom a import b\nimport os", False),
        ("a.py", "def f(x):", 'def f(\n    x,\n):\n    """About."""', False),
        ("a.py", "total", "amount", False),
        ("a.py", "def f(x):", "def f(y):", True),
        ("a.py", "total, other", "other, total", True),
        ("a.py", "from a", "from z", True),
        ("a.py", "LIMIT = 1", "LIMIT = True", True),
        ("a.py", "first(): ...\n@rule\ndef second", "second(): ...\n@rule\ndef first", True),
        ("a.py", "LIMIT = 1", "LIMIT = (", True),
        ("a.html", "<p>\n  Due {{ x", "{# A comment. #}\n<p> <!-- Another. --> Due\n{{x", False),
        ("a.html", "Due", "Paid", True),
        ("a.html", '" "', '"  "', True),
        ("a.css", "a b { ", "/* It's a comment. */\na  b{\n  ", False),
        ("a.css", "a b", "ab", True),
        ("a.css", "/* x */", "/* y */", True),
        ("a.js", "  go", "    // A comment.\n\n    go", False),
        ("a.js", "go", "stop", True),
        ("a.md", " supply\n", "\nsupply ", False),
        ("a.md", "Never", "Always", True),
        ("a.csv", ", ", ",", True),
    ],
)
def test_what_counts_as_a_change(name, old, new, counts):
    before, after = (normal_digest({name: text.encode()}) for text in (SAMPLES[name], SAMPLES[name].replace(old, new)))
    assert old in SAMPLES[name] and (before != after) == counts


def test_the_description_of_every_tool_counts():
    for kind in OPERATIONS.values():
        path = f"{kind.__module__.replace('.', '/')}.py"
        head, name, rest = ehr_sources()[path].partition(f"class {kind.__name__}(".encode())
        edited = head + name + rest.replace(b'"""', b'"""Never ', 1)
        assert normal_digest({path: edited}) != normal_digest({path: ehr_sources()[path]}), kind


def test_imports_are_followed_however_they_are_written():
    sources = {
        "p/start.py": b"from . import near\ndef f():\n    import q.far",
        "p/near.py": b"from .kit.deep import x",
        "p/kit/__init__.py": b"",
        "p/kit/deep.py": b"from ..start import f",
        "q/far.py": b"",
    }
    assert imported_by("p/start.py", sources | {"p/other.py": b""}) == sources


def test_a_cached_fingerprint_is_used_unless_it_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARTWORK_CACHE", str(tmp_path))
    assert [remembered("a-key", value.upper) for value in ("first", "second")] == ["FIRST", "FIRST"]
    file = tmp_path / "fingerprints/a-key"
    file.write_bytes(file.read_bytes()[:-1])
    assert remembered("a-key", lambda: "third") == "third"
