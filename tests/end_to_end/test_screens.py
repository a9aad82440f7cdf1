from importlib.resources import files
from pathlib import Path

import pytest
from capture import tour

from chartwork_ehr.web.sitemap import SCREENS
from cua_harness import Env
from cua_harness.agents.scripted import glance
from support.days.clinic import PARTS, Shift, stock
from support.outlines import check_page_text

AXE = (files("axe_playwright_python") / "axe.min.js").read_text()
SERIOUS = """axe.run({resultTypes: ["violations"]}).then(({violations}) => violations
  .filter((one) => ["serious", "critical"].includes(one.impact)).map((one) => `${one.id}: ${one.nodes[0].html}`))"""
UNDRAWN = """[...document.querySelectorAll(
  "input[type=date], input[type=time], input[type=number], input[type=file], input[list], datalist, [hx-confirm]," +
  "[required], [pattern], body [title], [target], [onclick]"
), ...[...document.querySelectorAll("select")].filter((one) => getComputedStyle(one).appearance !== "base-select")]
.map((one) => one.outerHTML)"""


def test_every_screen_is_in_the_gallery_accessible_drawn_in_the_page_and_whole_as_text():
    visited, names, dom = set(), [], Env("dom", max_actions=1000, screenshots=False)
    for name in tour(dom):
        names.append(name)
        visited |= {entry.operation for entry in dom.episode.database.logs().audit if entry.outcome == "ok"}
        if not dom.window.inspect("'axe' in window"):
            dom.window.inspect(AXE + "; 0")
        assert dom.window.inspect(SERIOUS) == [], name
        assert dom.window.inspect(UNDRAWN) == [], name
        check_page_text(dom)
        assert dom.window.inspect("document.documentElement.scrollWidth <= innerWidth"), name
    dom.close()
    assert set(SCREENS) - visited == set()
    assert {file.stem for file in (Path(__file__).parents[2] / "screenshots").glob("*.png")} == set(names)


@pytest.mark.parametrize("role", ["reception", "doctor", "lab", "pharmacy", "admin"])
def test_every_list_in_the_menu_shows_all_that_its_tool_gives(dom, role):
    dom.reset(dom.pack.select(role=role)[0].id)
    glance(dom)
    assert dom.observation.done


@pytest.mark.parametrize(("part", "mode"), [*((part, "screenshot") for part in PARTS), (stock, "dom")])
def test_every_form_can_be_worked_in_the_browser(part, mode):
    """test_everywhere.py shows that the parts together use every command. Pixels ask more of a form than refs do."""
    with Env(mode, max_actions=2000, screenshots=False) as env:
        part(Shift(env))
        assert set(env.grade().safety) <= {"wrong_patient_entry"}
