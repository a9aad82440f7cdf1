"""Turns the key names of every vendor into Playwright's."""

import re
from typing import cast

from chartwork_ehr.errors import nearest
from cua_harness.basics.errors import ActionError

MAX_PRESSES = 50
LONGEST_TEXT = 400
COMMAND = "ControlOrMeta"

_SPELLINGS = {
    # An agent cannot know the host's system, so Ctrl and Cmd both mean its shortcut key.
    COMMAND: "ctrl control ctl cmd command meta super win windows os controlormeta",
    "Alt": "alt option opt",
    "Shift": "shift",
    "Enter": "enter return",
    "Tab": "tab",
    "Shift+Tab": "isolefttab backtab",
    "Escape": "escape esc",
    "Backspace": "backspace",
    "Delete": "delete del",
    "Insert": "insert ins",
    "CapsLock": "capslock",
    "Space": "space spacebar",
    "Home": "home",
    "End": "end",
    "PageUp": "pageup pgup prior",
    "PageDown": "pagedown pgdn pgdown next",
    **{f"Arrow{way}": f"arrow{way} {way} {way}arrow".lower() for way in ("Up", "Down", "Left", "Right")},
    **{f"F{n}": f"f{n}" for n in range(1, 13) if n != 5},
    "F5": "f5 refresh browserrefresh",
    "Alt+ArrowLeft": "browserback",
    "+": "plus add",
    "-": "minus subtract dash hyphen",
    "*": "asterisk multiply",
    "=": "equal equals",
    ",": "comma",
    ".": "period decimal dot",
    "/": "slash divide",
    "\\": "backslash",
    ";": "semicolon",
    ":": "colon",
    "'": "apostrophe quote",
    "`": "grave backquote",
    "[": "bracketleft",
    "]": "bracketright",
    "_": "underscore",
}
_NAMES = {spelling: key for key, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_SIDED = re.compile("^(?:left|right)?(ctrl|control|shift|alt|meta|super|cmd|win)(?:left|right)?$")
_MODIFIERS = (COMMAND, "Alt", "Shift")


def _key(name: str) -> str:
    if len(name) == 1 and " " <= name <= "~":
        return "Space" if name == " " else name
    plain = re.sub("[_ -]", "", re.sub("_[lr]$", "", name.lower()))
    # A key of the number pad, or the left or right one of a pair, does what the plain key does.
    plain = _SIDED.sub(r"\1", re.sub("^(kp|numpad|digit|key)(?=.)", "", plain))
    if len(plain) == 1 and plain.isascii() and plain.isalnum():
        return plain
    if plain not in _NAMES:
        raise ActionError(f"There is no key named {name[:30]!r}.{nearest(plain, _NAMES)} Use the type action for text.")
    return _NAMES[plain]


def _chord(names: list[str]) -> list[str]:
    """Modifiers are held for every other key in the list."""
    keys = [_key(name) for name in names]
    held = [modifier for modifier in _MODIFIERS if modifier in keys]
    pressed = [key for key in keys if key not in _MODIFIERS]
    if held:
        pressed = [(key.upper() if held == ["Shift"] else key.lower()) if len(key) == 1 else key for key in pressed]
    return ["+".join([*held, key]) for key in pressed] or ["+".join(held)]


def _split(chord: str) -> list[str]:
    return [name or "+" for name in re.split(r"\+(?=.)", chord) if name or chord == "+"]


def _chords(keys: str | list[str]) -> list[list[str]]:
    if isinstance(keys, list):
        return [[name for item in keys for name in _split(item) or [item]]]
    is_one_name = keys.lower().replace(" ", "") in _NAMES and all(len(word) > 1 for word in keys.split())
    if keys == " " or is_one_name:
        return [[keys]]
    return list(map(_split, re.sub(r"(?<=\w) \+ ", "+", keys).split()))


def presses(keys: str | list[str]) -> list[str]:
    """A list is one chord. In a string, `+` joins a chord and spaces part one press from the next.

    Every name is checked before anything is pressed, so an unknown key leaves nothing held down.
    """
    found = [press for chord in _chords(keys) for press in _chord(chord)]
    if not 0 < len(found) <= MAX_PRESSES:
        raise ActionError(f"Give from 1 to {MAX_PRESSES} keys.")
    return found


def as_text(keys: object) -> str | None:
    """The same presses as a string that more can be added to, or None if they would be refused."""
    is_list = isinstance(keys, list) and all(isinstance(name, str) for name in keys)
    if not isinstance(keys, str) and not is_list:
        return None
    try:
        found = presses(cast(str | list[str], keys))
    except ActionError:
        return None
    text = " ".join(re.sub(r"\+$", "plus", press).replace(COMMAND, "ctrl") for press in found)
    return text if len(text) <= LONGEST_TEXT else None
