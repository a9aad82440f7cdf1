"""Runs the commands and the code of the README and docs/, each page in a folder of its own."""

import argparse
import ast
import json
import re
import shlex
import shutil
import sys
import textwrap
from base64 import b64encode
from contextlib import ExitStack, redirect_stdout
from io import StringIO
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import click
import pytest

from chartwork_grader.safety import RULES
from cua_harness import authoring
from cua_harness.basics.importing import as_package
from cua_harness.cli import main, waiting
from cua_harness.packs import loading
from cua_harness.packs.loading import load_pack
from cua_harness.protocol.actions import ACTIONS
from support.common import ROOT, invoke, run, started

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/writing-tasks.md"
OTHER_PROGRAMS = ("make", "source", "export", "pip", "pytest", "inspect", "harbor")
"""The files of their own subjects test these."""
ONLY_PARSED = r"--otel|^chartwork (mcp|judge|calibrate) |^chartwork tasks check (?!--pack lab_pack (?!.*0-19).*api)"
"""They need a collector, a client, a model or many minutes, and other tests run them with less."""
SMALLER = {
    r"(--agent (?:anthropic|openai):NAME.*)": r"\1 --dry-run",
    r"--tasks 'front_office.\*'": "--tasks front_office.check_in.booked_here",
    r"--seeds 0-4": "--seeds 0",
    r"^(chartwork (serve|study|review|episodes) (?!.*--port))": r"\1--port 0 ",
    r"--port 8\d00": "--port 0",
    r"doctor=4,lab=2,reception=3": "reception=1",
    r"^(chartwork run )": r"\1--executor inline ",
}


def blocks(doc):
    """Each block's language, the file that it is a part of, if any, and its text."""
    found = re.findall(r"```(sh|python|text|markdown|diff)(?: file=(\S+))?\n(.*?)```", doc.read_text(), re.DOTALL)
    return [(language, file, text if file else textwrap.dedent(text)) for language, file, text in found]


def write(file, language, text):
    """Adds a block to a file of a pack, or makes the edit that a diff shows."""
    file.parent.mkdir(parents=True, exist_ok=True)
    before = file.read_text() if file.exists() else ""
    if language == "diff":
        old, new = ("".join(line[1:] for line in text.splitlines(True) if line[0] == sign) for sign in "-+")
        assert before.count(old) == 1
        file.write_text(before.replace(old, new))
    else:
        file.write_text(before + text)
    # A reader's next command is a new process, which would load the pack afresh.
    package = as_package(Path(file.parts[0]))
    for name in [name for name in sys.modules if name.startswith(f"{package}.")]:
        del sys.modules[name]


def parse(words):
    command, context = main, click.Context(main)
    while isinstance(command, click.Group):
        _, command, words = command.resolve_command(context, words)
    command.make_context(command.name, words, parent=context)


def curl(words):
    parser = argparse.ArgumentParser()
    for flag in ("-H", "-d", "-u", "-X", "url"):
        parser.add_argument(flag)
    given = parser.parse_args(words)
    headers = (
        dict([given.H.split(": ")]) if given.H else {"Authorization": f"Basic {b64encode(given.u.encode()).decode()}"}
    )
    with build_opener(ProxyHandler({})).open(
        Request(given.url, given.d and given.d.encode(), headers, method=given.X)
    ) as reply:
        return json.loads(reply.read() or "{}")


class Reader:
    """Does what a page says, and fills in what an earlier line printed."""

    def __init__(self, stack):
        self.stack, self.known, self.printed = stack, {}, ""

    def execute(self, code):
        with redirect_stdout(StringIO()) as output:
            exec(code, {})
        self.printed += output.getvalue()

    def compare(self, shown):
        """A page may leave lines out of what was printed, but may not alter one."""
        printed = [line.split() for line in self.printed.splitlines()]
        assert [line for line in shown.splitlines() if line and line.split() not in printed] == [], self.printed

    def type(self, line, *, keep_serving):
        for pattern, replacement in self.known.items():
            line = re.sub(pattern, replacement, line)
        words = [word for word in shlex.split(line, comments=True) if not word.startswith("OTEL_")]
        if words[0] == "curl":
            reply = curl(words[1:])
            self.known |= {
                name: reply[key]
                for name, key in [("AGENT_URL", "agent_url"), (r"\$TOKEN", "access_token")]
                if key in reply
            }
        elif words[0] not in OTHER_PROGRAMS:
            assert words[0] == "chartwork", line
            parse(words[1:])
            if not re.search(ONLY_PARSED, line):
                self._run(line.partition("  #")[0], keep_serving, fails=line.endswith("# exits with 1"))

    def _run(self, line, keep_serving, *, fails):
        for pattern, replacement in SMALLER.items():
            line = re.sub(pattern, replacement, line)
        words = shlex.split(line)[1:]
        if keep_serving and words[0] in ("serve", "episodes"):
            said = next(text for text in self.stack.enter_context(started(*words)).stdout if "Serving" in text)
            self.known[r"(http://127.0.0.1|localhost):8\d00"] = re.search(r"http://\S+", said)[0]
            return
        done = invoke(*words)
        self.printed += done.output
        if fails:
            assert done.exit_code == 1, done.output
        elif done.exit_code:
            # A task that is served and left alone fails.
            assert words[:2] == ["serve", "--port"] and "--task" in words and "FAILED" in done.output, done.output


@pytest.fixture(scope="module")
def earlier_run(tmp_path_factory):
    run(folder := tmp_path_factory.mktemp("run"), "reference", tasks="front_office.requeue.missed")
    return folder


@pytest.mark.parametrize("doc", [doc for doc in PAGES if blocks(doc)], ids=lambda doc: doc.name)
def test_a_page_can_be_followed(doc, earlier_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    monkeypatch.setattr(waiting, "wait", lambda *_, **__: None)
    given = {"formats.md": ["mine"], "notes.md": ["people"]}.get(doc.name, [])
    for name in ["today", "last-week", "my-agent", *given]:
        shutil.copytree(earlier_run, tmp_path / "runs" / name)
    (tmp_path / "history.json").write_text(
        '{"resourceType": "Patient", "birthDate": "1980", "name": [{"text": "A B"}]}'
    )
    if doc == TUTORIAL:
        # Its pack is edited between two commands.
        cached = loading._load
        monkeypatch.setattr(loading, "_load", lambda folder: cached.__wrapped__(folder) if folder else cached(None))
    if doc.name == "items.md":
        for language, file, text in blocks(TUTORIAL):
            if file:
                write(Path(file), language, text)
    with ExitStack() as stack:
        reader = Reader(stack)
        for language, file, text in blocks(doc):
            if file:
                write(Path(file), language, text)
            elif language == "text":
                reader.compare(text)
            elif language == "sh":
                for line in text.splitlines():
                    reader.type(line, keep_serving="curl" in text)
            elif "def act(" in text:
                (tmp_path / "my_agent.py").write_text(text)
            elif "import " in text:
                reader.execute(text)
            else:
                check_fragment(text)


def check_fragment(text):
    """Part of a workflow, which cannot run alone. All that it calls must exist."""
    owners = {"scene": authoring.Scene, "desk": authoring.Desk, "clinic": authoring.Clinic}
    for called in (node.func for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)):
        if isinstance(called, ast.Name):
            assert called.id in authoring.__all__
        elif isinstance(called.value, ast.Name) and called.value.id in owners:
            assert hasattr(owners[called.value.id], called.attr)
        else:
            assert hasattr(authoring.Created, called.attr)


def test_the_docs_name_every_workflow_rule_action_and_command():
    text = "".join(doc.read_text() for doc in PAGES)
    names = {task.workflow.name for task in load_pack().tasks.values()} | set(RULES) | set(ACTIONS["hybrid"])
    assert [name for name in names if f"`{name}`" not in text] == []
    assert [name for name in main.commands if not re.search(f"(`|chartwork ){name}[ `]", text)] == []


@pytest.mark.parametrize(
    "doc", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "screenshots/README.md"], ids=lambda doc: doc.name
)
def test_every_link_leads_somewhere(doc):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", doc.read_text()):
        target = doc.parent / path if path else doc
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], anchor
