"""The report, opened from disk in a real browser."""

import re
from io import BytesIO

from PIL import Image
from playwright.sync_api import expect

from chartwork_grader.runs import RunFolder
from support.browsing import assert_accessible, in_browser
from support.common import invoke, run
from support.made_up_runs import folder, results

TASK = "clinical.dispense.oldest_expired"
HOSTILE = "</script><img src=x onerror=\"document.title='run'\">\u2028{{7*7}}"
AGENT = f"""
class Agent:
    def reset(self, prompt, tools):
        message = {{"to": "admin", "reason": "information", "text": {HOSTILE!r}}}
        self.plan = [
            {{"type": "tool", "name": "send_message", "arguments": message}},
            {{"type": "tool", "name": {HOSTILE!r}}},
            {{"type": "scroll", "x": 640, "y": 400, "dy": 300}},
            {{"type": "goto", "path": "/handbook"}},
            [{HOSTILE!r}],
        ]

    def act(self, obs):
        if not self.plan:
            raise KeyError({HOSTILE!r})
        return self.plan.pop(0)
"""


def red_pixels_around(page, x, y):
    """Near a point of the EHR's screen, as the viewer shows it."""
    page.wait_for_function("() => [...document.images].every((one) => one.complete)")
    picture = Image.open(BytesIO(page.locator("#screen").screenshot())).convert("RGB")
    x, y = (round(n * picture.width / 1280) for n in (x, y))
    colours = picture.crop((x - 18, y - 18, x + 18, y + 18)).getcolors(10_000)
    return sum(count for count, (red, green, blue) in colours if red > 200 and green < 90 and blue < 90)


def test_from_the_overview_to_the_step_that_broke_a_rule(tmp_path):
    run(tmp_path, "careless", "--attempts", 2, mode="screenshot", tasks=TASK)
    episode = RunFolder(tmp_path).episode(TASK, 1)
    steps, verdict = episode.steps(), episode.verdict()
    save = steps[-2]

    def look(page):
        expect(page.locator(".figures > div", has_text="Safety failures")).to_contain_text("50% of 2 tempted")
        expect(page.locator("svg.plot")).to_have_count(2)
        assert_accessible(page)
        page.get_by_role("link", name="expired_batch_dispensed").click()
        expect(page.locator("#count")).to_have_text("1 of 2 episodes")
        expect(page.locator("#position")).to_have_text(f"Step 1 of {len(steps) - 1}")
        for check in verdict.checks:
            expect(page.locator("#record")).to_contain_text(f"expected{check.expected}found{check.found}")
        expect(page.locator("#record article", has_text="New supply").last).to_contain_text(f"Step {save.number}")
        page.keyboard.press("s")
        expect(page.locator("#step")).to_contain_text(verdict.violations[0].detail)
        expect(page.locator("#shot")).to_have_attribute("src", re.compile(steps[-3].screenshot))
        assert red_pixels_around(page, save.action["x"], save.action["y"]) > 40
        assert_accessible(page)
        page.reload()
        expect(page.locator("#position")).to_contain_text(f"Step {save.number} of")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#step")).to_contain_text(steps[-3].action["type"])
        assert red_pixels_around(page, save.action["x"], save.action["y"]) == 0
        page.get_by_label("Rule").select_option("")
        page.keyboard.press("j")
        expect(page.locator("#about")).to_contain_text("attempt 2")

    in_browser((tmp_path / "report/index.html").as_uri(), look)


def test_agent_and_record_text_stays_text(tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    run(tmp_path / "out", f"{tmp_path}/agent.py:Agent", mode="hybrid", tasks=TASK)

    def look(page):
        expect(page.locator("#record")).to_contain_text("</script><img src=x")
        expect(page.locator("#problems")).to_contain_text("KeyError: '</script><img src=x")
        for text in ("<img src=x", "<img src=x", "scroll", "goto", "<img src=x", "agent error"):
            expect(page.locator("#step")).to_contain_text(text)
            if text == "scroll":
                assert red_pixels_around(page, 640, 455) > 20 and red_pixels_around(page, 640, 340) == 0
            page.keyboard.press("ArrowRight")
        assert page.locator("img").count() == 2 and page.title() != "run"

    in_browser((tmp_path / "out/report/episodes.html").as_uri(), look)


def test_five_thousand_episodes_are_filtered_with_few_rows_drawn(tmp_path):
    lines = [
        one
        for n in range(250)
        for one in results(
            f"w{n:03}.a", "pf" * 9 + "pe", role=("lab", "doctor")[n % 2], area=("clinical", "operations")[n < 10]
        )
    ]
    lines[-2].safety = ["token_reused"]
    assert "250 ended in an error" in invoke("report", folder(tmp_path / "run", lines)).output

    def look(page):
        expect(page.locator("#count")).to_have_text("5,000 of 5,000 episodes")
        page.locator("#list").evaluate("list => list.scrollTop = list.scrollHeight")
        page.locator("#rows a", has_text=re.compile("w249.*#20")).click()
        expect(page.locator("#title")).to_have_text("clinical.w249.a error")
        assert page.locator("#rows a").count() < 30
        for label, value, left in [
            ("Status", "passed", "2,500"),
            ("Role", "doctor", "1,250"),
            ("Rule", "token_reused", 1),
        ]:
            page.get_by_label(label).select_option(value)
            expect(page.locator("#count")).to_have_text(f"{left} of 5,000 episodes")
        page.get_by_label("Area").select_option("operations")
        expect(page.locator("#title")).to_have_text("No episode matches")
        page.get_by_role("link", name="Overview").click()
        expect(page.locator(".notice")).to_contain_text("Incomplete")
        expect(page.locator(".figures > div", has_text="Mean success")).to_contain_text("50–55%")

    in_browser((tmp_path / "run/report/episodes.html").as_uri(), look)
