"""Runs the commands and the code of the README and docs/, each page in a folder of its own."""

import argparse
import ast
import json
import re
import shlex
import shutil
from base64 import b64encode
from contextlib import ExitStack
from urllib.request import ProxyHandler, Request, build_opener

import click
import pytest

from chartwork_grader.safety import RULES
from cua_harness import authoring
from cua_harness.cli import main, waiting
from cua_harness.packs.loading import load_pack
from cua_harness.protocol.actions import ACTIONS
from support.common import ROOT, invoke, run, started

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OTHER_PROGRAMS = ("make", "source", "export", "pip", "pytest", "inspect", "harbor")
"""The files of their own subjects test these."""
ONLY_PARSED = r"--otel|^chartwork (mcp|judge|calibrate) |^chartwork tasks check (?!--tasks '\*\.change_number'.*api)"
"""They need a collector, a client, a model or many minutes, and other tests run them with less."""
SMALLER = {
    r"(--agent (?:anthropic|openai):NAME.*)": r"\1 --dry-run",
    r"--tasks 'front_office.\*'": "--tasks front_office.check_in.booked_here",
    r"--seeds 0-19": "--seeds 0",
    r"^(chartwork (serve|study|review|episodes) (?!.*--port))": r"\1--port 0 ",
    r"--port 8\d00": "--port 0",
    r"doctor=4,lab=2,reception=3": "reception=1",
    r"^(chartwork run )": r"\1--executor inline ",
}


def blocks(doc):
    return re.findall(r"```(sh|python)\n(.*?)```", doc.read_text(), re.DOTALL)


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
        self.stack, self.known = stack, {}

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
                self._run(line.partition("  #")[0], keep_serving)

    def _run(self, line, keep_serving):
        for pattern, replacement in SMALLER.items():
            line = re.sub(pattern, replacement, line)
        words = shlex.split(line)[1:]
        if keep_serving and words[0] in ("serve", "episodes"):
            said = next(text for text in self.stack.enter_context(started(*words)).stdout if "Serving" in text)
            self.known[r"(http://127.0.0.1|localhost):8\d00"] = re.search(r"http://\S+", said)[0]
        elif (done := invoke(*words)).exit_code:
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
    with ExitStack() as stack:
        reader = Reader(stack)
        for language, text in blocks(doc):
            if language == "sh":
                for line in text.splitlines():
                    reader.type(line, keep_serving="curl" in text)
            elif "def act(" in text:
                (tmp_path / "my_agent.py").write_text(text)
            elif "import " in text:
                exec(text, {})
            else:
                check_fragment(text)


def check_fragment(text):
    """Part of a workflow, which cannot run alone. All that it calls must exist."""
    owners = {"scene": authoring.Scene, "desk": authoring.Desk, "clinic": authoring.Clinic}
    for called in (node.func for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)):
        if isinstance(called, ast.Name):
            assert called.id in authoring.__all__
        else:
            assert hasattr(owners[called.value.id], called.attr)


def test_the_docs_name_every_workflow_rule_action_and_command():
    text = "".join(doc.read_text() for doc in PAGES)
    names = {task.workflow.name for task in load_pack().tasks.values()} | set(RULES) | set(ACTIONS["hybrid"])
    assert [name for name in names if f"`{name}`" not in text] == []
    assert [name for name in main.commands if not re.search(f"(`|chartwork ){name}[ `]", text)] == []


@pytest.mark.parametrize("doc", [*PAGES, ROOT / "screenshots/README.md"], ids=lambda doc: doc.name)
def test_every_link_leads_somewhere(doc):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", doc.read_text()):
        target = doc.parent / path if path else doc
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], anchor
