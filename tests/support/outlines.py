"""Holds the page text of an observation against two other views of the same page."""

import json
import re

import yaml

from cua_harness.browser.host import host

_CONTROL = re.compile(r'(link|button|textbox|checkbox|combobox|option|heading)(?: ("(?:[^"\\]|\\.)*"))?')
_LINE = re.compile(r' *- (\S+?)(?: ("(?:[^"\\]|\\.)*"))?(?: \[[^]]*\])*(?::(?: (.*))?)?')
_UNDER_A_HEADING = re.compile(r"^(( *)- heading .*)(?:\n\2 .*)+", re.MULTILINE)
_DRAWN = """() => {
  const pictures = [...document.querySelectorAll("[role=img]")];
  return pictures.reduce((text, one) => text.replace(one.textContent.replace(/\\s/g, ""), ""),
    document.body.innerText.replace(/\\s/g, ""));
}"""


def _controls(heads):
    found = (_CONTROL.match(head) for head in heads)
    return [(one[1], re.sub(r"[\s↑↓]", "", json.loads(one[2] or '""'))) for one in found if one]


def _heads(nodes):
    for node in nodes:
        ((head, children),) = node.items() if isinstance(node, dict) else [(node, None)]
        yield head
        yield from _heads(children if isinstance(children, list) else [])


def _words(line):
    role, name, text = _LINE.fullmatch(line).groups()
    if role in ("link", "button", "option", "heading"):
        return json.loads(name or '""')
    return "" if role in ("/url", "textbox", "combobox") else text or ""


def check_page_text(env):
    """It has the controls and headings that Playwright finds, under the same names, and all the text that is drawn."""
    lines = env.observation.page.splitlines()
    theirs = yaml.load(host().run(env.window.tab.page.aria_snapshot()), yaml.BaseLoader)
    assert _controls(line.lstrip(" -") for line in lines) == _controls(_heads(theirs))
    once = _UNDER_A_HEADING.sub(r"\1", env.observation.page).splitlines()
    assert re.sub(r"\s", "", "".join(map(_words, once))) == env.window.inspect(_DRAWN)
