"""Pointing, keys, typing and element refs."""

from io import BytesIO

import pytest
from PIL import Image, ImageChops

from chartwork_ehr import records as r
from chartwork_ehr.consultation.notes.commands import WriteNote
from chartwork_ehr.messages.queries import ListMessages
from cua_harness import Env
from cua_harness.authoring.desk.screens import ScreenDesk
from cua_harness.basics.errors import ActionError
from cua_harness.browser.keys import presses
from support.common import ref

TASK = "front_office.check_in.booked_here"
CORNERS = """() => {
  document.documentElement.style.overflow = "hidden";
  window.hits = [];
  for (const [side, edge] of [["left", "top"], ["right", "top"], ["left", "bottom"], ["right", "bottom"]]) {
    const target = document.body.appendChild(document.createElement("div"));
    target.style.cssText = `position:fixed; z-index:9; width:12px; height:12px; background:#f0f; ${side}:0; ${edge}:0`;
    target.onclick = () => hits.push(`${edge} ${side}`);
  }
}"""


def picture(seen):
    return Image.open(BytesIO(seen.screenshot)).convert("RGB")


def centre(env, selector):
    x, y = env.window.inspect("selector => harness.middle(document.querySelector(selector))", selector)
    return {"x": x, "y": y}


@pytest.mark.parametrize(
    ("coordinates", "size", "extent"),
    [
        ("pixels", (1280, 800), (1280, 800)),
        ((1024, 640), (1024, 640), (1024, 640)),
        ("0-999", (1280, 800), (1000, 1000)),
    ],
)
def test_small_targets_in_the_corners_are_hit_in_every_space(coordinates, size, extent):
    with Env("screenshot", coordinates=coordinates) as env:
        env.reset(TASK)
        env.window.inspect(CORNERS)
        image = picture(env.step({"type": "screenshot"}))
        assert image.size == size
        for y in (4, size[1] - 5):
            for x in (4, size[0] - 5):
                assert image.getpixel((x, y)) == (255, 0, 255)
                env.step({"type": "click", "x": x * extent[0] // size[0], "y": y * extent[1] // size[1]})
        for x, y in [(extent[0], 5), (5, extent[1]), (-1, 5)]:
            assert "off the screen" in env.step({"type": "click", "x": x, "y": y}).error
        assert "looks like fractions" in env.step({"type": "click", "x": 0.08, "y": 0.25}).error
        assert env.window.inspect("hits") == ["top left", "top right", "bottom left", "bottom right"]


def test_an_open_list_shows_in_the_picture_and_a_coordinate_click_picks_from_it(pixels):
    pixels.reset(TASK)
    pixels.step({"type": "click", **centre(pixels, '[hx-get="/do/register_patient"]')})
    closed = picture(pixels.step({"type": "move", **centre(pixels, "[name=sex]")}))
    opened = picture(pixels.step({"type": "click", **centre(pixels, "[name=sex]")}))
    option = centre(pixels, "option[value=other]")
    text = [round(n) for n in (option["x"] - 85, option["y"] - 8, option["x"] - 40, option["y"] + 8)]
    assert opened.crop(text).convert("L").getextrema()[0] < 90
    assert ImageChops.difference(closed.crop(text), opened.crop(text)).getbbox()
    pixels.step({"type": "click", **option})
    assert pixels.window.inspect("document.querySelector('[name=sex]').value") == "other"


def test_typing_a_name_with_spaces_in_an_open_list_finds_that_name(pixels):
    pixels.reset(TASK)
    ScreenDesk(pixels).open(ListMessages())
    pixels.step({"type": "click", **centre(pixels, '[hx-get^="/do/send_message"]')})
    labels = pixels.window.inspect("[...document.querySelector('[name=to]').options].map((one) => one.text)")
    for wanted in [label for label in labels if label.startswith("Dr ")][-1:0:-2]:
        pixels.step({"type": "click", **centre(pixels, "[name=to]")})
        pixels.step({"type": "type", "text": wanted.split(" (")[0] + "\n"})
        assert pixels.window.inspect("document.querySelector('[name=to]').selectedOptions[0].text") == wanted
    assert pixels.window.inspect("document.querySelector('#panel .form:not(:has([aria-invalid]))') !== null")


def test_a_long_page_shows_its_scrollbar_and_scrolls_before_it_is_seen(pixels):
    top = picture(pixels.reset("operations.onboard_staff.new"))
    assert pixels.window.inspect("innerWidth - document.documentElement.clientWidth") >= 10
    scrollbar = (1268, 0, 1280, 800)
    for action in ({"type": "scroll", "dy": 150}, {"type": "key", "keys": "End"}):
        pixels.reset("operations.onboard_staff.new")
        scrolled = picture(pixels.step(action))
        assert pixels.window.inspect("scrollY") >= 150
        assert ImageChops.difference(top.crop(scrollbar), scrolled.crop(scrollbar)).getbbox()
        assert picture(pixels.step({"type": "screenshot"})) == scrolled


def test_zoom_enlarges_one_observation(pixels):
    whole = pixels.reset(TASK)
    zoomed = picture(pixels.step({"type": "zoom", "region": [0, 0, 320, 48]}))
    assert zoomed.size == (1280, 192) and zoomed.getpixel((2, 2)) == picture(whole).getpixel((0, 0))
    assert pixels.step({"type": "screenshot"}).screenshot == whole.screenshot


def test_dragging_selects_text(pixels):
    pixels.reset(TASK)
    pixels.step({"type": "drag", "x": 22, "y": 24, "to_x": 160, "to_y": 24})
    assert pixels.window.inspect("getSelection().toString()").startswith("Chartwork")


@pytest.mark.parametrize(
    ("keys", "pressed"),
    [
        (["CTRL", "A"], ["ControlOrMeta+a"]),
        ("ctrl+a", ["ControlOrMeta+a"]),
        ("cmd+a", ["ControlOrMeta+a"]),
        ("Control_L + a", ["ControlOrMeta+a"]),
        (["ctrl+a"], ["ControlOrMeta+a"]),
        ("Return", ["Enter"]),
        ("ENTER", ["Enter"]),
        ("Page_Down", ["PageDown"]),
        ("page down", ["PageDown"]),
        ("+", ["+"]),
        (["+"], ["+"]),
        ("ctrl++", ["ControlOrMeta++"]),
        ("shift+Tab Tab", ["Shift+Tab", "Tab"]),
        ("shift+a", ["Shift+A"]),
        (" ", ["Space"]),
        ("KP_5 Numpad_Add KeyA ShiftLeft+Tab", ["5", "+", "a", "Shift+Tab"]),
        ("e n d", ["e", "n", "d"]),
    ],
)
def test_key_names(keys, pressed):
    assert presses(keys) == pressed


@pytest.mark.parametrize("keys", ["", "hello", "ctrl+nope", ["ctrl", ""], "µ", "a " * 60])
def test_unknown_keys(keys):
    with pytest.raises(ActionError):
        presses(keys)


def test_keys_work_in_the_page_and_an_unknown_one_leaves_nothing_held(pixels):
    def press(keys):
        error = pixels.step({"type": "key", "keys": keys}).error
        return error or pixels.window.inspect("document.activeElement.value")

    pixels.reset(TASK)
    pixels.step({"type": "click", **centre(pixels, "[role=search] input")})
    for select_all in (["CTRL", "A"], "ctrl+a", "cmd+a"):
        pixels.step({"type": "type", "text": "old"})
        press(select_all)
        assert press("+") == "+"
    assert "no key named 'nope'" in press("ctrl+shift+nope")
    assert press("a") == "+a"
    press("Return")
    assert pixels.observation.path == "/patients?text=%2Ba"
    press("alt+Left")
    assert pixels.observation.path == "/appointments"


@pytest.mark.parametrize("mode", ["screenshot", "dom"])
def test_symbols_devanagari_and_a_long_note_reach_the_database_intact(mode):
    text = ('K <3.5, 5 µg, 38 °C & "quoted" 100%\nमरीज़ को बुखार है।\n' * 80)[:3999] + "."
    with Env(mode) as env:
        env.reset("clinical.close_visit.in_note")
        visit = env.episode.case.checks["closed"].id
        ScreenDesk(env).do(WriteNote(visit=visit, text=text))
        with env.episode.database.transaction() as tx:
            assert tx.find(r.DocumentReference, visit=visit)[-1].text == text


def test_a_form_can_be_filled_by_keyboard_alone(pixels):
    pixels.reset(TASK)
    name = pixels.episode.start.scene.facts["name"]
    pixels.step({"type": "click", **centre(pixels, 'a[href="/messages"]')})
    pixels.step({"type": "click", **centre(pixels, '[hx-get="/do/send_message"]')})
    assert pixels.step({"type": "type", "text": f"Lab\tInf\t{name}"}).error is None
    pixels.step({"type": "key", "keys": "Down Enter"})
    pixels.step({"type": "type", "text": "\t\tTwo\nlines\t\t\n"})
    (change,) = pixels.episode.database.logs().changes
    message = r.Communication.parse(change.after)
    assert (message.to_role, message.reason, message.text) == ("lab", "information", "Two\nlines") and message.patient


@pytest.mark.parametrize("leave", ["swap", "filter", "reload"])
def test_a_stale_ref_is_an_error_and_never_opens_another_patient(dom, leave):
    dom.reset(TASK)
    dom.step({"type": "goto", "path": "/patients?text=a"})
    name = dom.window.inspect("document.querySelector('td a').text")
    old = ref(dom, f'link "{name}"')
    actions = {
        "swap": {"type": "click", "ref": ref(dom, 'link "Born"')},
        "filter": {"type": "fill", "ref": ref(dom, "Name, UHID"), "text": "b"},
        "reload": {"type": "goto", "path": "/patients?text=b"},
    }
    path = dom.step(actions[leave]).path
    for stale in (old, "e99999", "nonsense"):
        seen = dom.step({"type": "click", "ref": stale})
        assert "no longer on the page" in seen.error and seen.path == path


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ("button.hidden = true", "is hidden"),
        ("button.disabled = true", "is disabled"),
        ("button.remove()", "no longer on the page"),
        (
            "document.querySelector('.bar').style.cssText = 'position:fixed; inset:0; height:auto'",
            "is covered",
        ),
    ],
)
def test_hidden_disabled_and_covered_elements_each_say_so(dom, change, word):
    dom.reset(TASK)
    button = ref(dom, 'button "Register patient"')
    dom.window.inspect(f"() => {{ const button = document.querySelector('main .primary'); {change} }}")
    assert word in dom.step({"type": "click", "ref": button}).error


def test_fill_and_select_say_when_they_do_not_apply(dom):
    dom.reset(TASK)
    dom.step({"type": "click", "ref": ref(dom, 'button "Register patient"')})
    sex, name = ref(dom, 'combobox "Sex"'), ref(dom, 'textbox "Full name"')
    assert "not a text field" in dom.step({"type": "fill", "ref": sex, "text": "Male"}).error
    assert "not a drop-down list" in dom.step({"type": "select", "ref": name, "option": "Male"}).error
    assert "Female; Male; Other" in dom.step({"type": "select", "ref": sex, "option": "M"}).error
    dom.step({"type": "click", "ref": sex})
    assert dom.step({"type": "select", "ref": sex, "option": "male"}).error is None
    assert dom.window.inspect("[document.querySelector('[name=sex]').value, document.querySelector(':open')]") == [
        "male",
        None,
    ]
