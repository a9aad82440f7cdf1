"""Keys come from the environment or `.env`, and are kept out of whatever is stored."""

import os
import re
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values

from chartwork_ehr.unicode import well_formed
from chartwork_grader.editable import read_text
from cua_harness.basics.errors import UsageError

_SECRET_NAME = re.compile(r"(^|_)(api_?key|key|token|secret|secret_seed|password|authorization|headers)$", re.I)
_START = r"(?:\b|(?<=\\n)|(?<=%[0-9A-F]{2}))"
"""Of a word, which may follow an escape in JSON or in a form."""
_VENDORS_KEY = re.compile(_START + r"(sk-[\w-]{20,}|AIza[\w-]{35}|(hf|gsk)_\w{30,}|xai-\w{30,})", re.A)
_SHORTEST = 8
_LARGEST_FILE = 1 << 20


def load_dotenv() -> list[str]:
    """Reads `.env` in the current folder, and gives the names in it. The environment wins."""
    file = Path(".env")
    if not file.is_file():
        return []
    try:
        lines = StringIO(read_text(file, _LARGEST_FILE), newline=None)
    except ValueError as error:
        raise UsageError(str(error)) from None
    values = {name: value for name, value in dotenv_values(stream=lines).items() if value is not None}
    try:
        os.environ.update(values | dict(os.environ))
    except (ValueError, OSError):
        raise UsageError(".env has a name or a value that this system or its locale does not allow.") from None
    return list(values)


def names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name.replace("-", "_")))


def _secrets() -> dict[str, str]:
    found = {name: value.strip() for name, value in os.environ.items() if names_a_secret(name)}
    return {name: value for name, value in found.items() if len(value) >= _SHORTEST}


def redact(text: str) -> str:
    """For an error, or a model's words."""
    for name, value in _secrets().items():
        text = text.replace(value, f"[{name}]")
    return well_formed(_VENDORS_KEY.sub("[KEY]", text))


def _could_only_be_a_key(name: str, value: str) -> bool:
    """A password or a SORT_KEY may be a plain word, which an action must be able to hold."""
    has_both = re.search("[0-9]", value) and re.search("[A-Za-z]", value)
    return " " not in value and bool(has_both) and len(value) >= (_SHORTEST if name.endswith("API_KEY") else 20)


def without_keys(action: str) -> str:
    """For an action or a form, before it is carried out, so that no record or screenshot holds a key."""
    for name, value in _secrets().items():
        if value in action and _could_only_be_a_key(name, value):
            action = action.replace(value, f"[{name}]")
    return _VENDORS_KEY.sub("[KEY]", action)


def holds_a_secret(setting: object) -> bool:
    """Whether any part of a setting's value is named as a key is, and looks like one."""
    if isinstance(setting, list):
        return any(map(holds_a_secret, setting))
    if not isinstance(setting, dict):
        return isinstance(setting, str) and (redact(setting) != setting or setting.startswith("Bearer "))
    for name, value in setting.items():
        plain = re.sub("(?<=[a-z])(?=[A-Z])", "_", name)
        looks_like_one = isinstance(value, str) and re.fullmatch(r"[\w.=+/:~-]{8,}", value)
        if holds_a_secret(value) or (names_a_secret(plain) and looks_like_one and not plain.endswith("cache_key")):
            return True
    return False
