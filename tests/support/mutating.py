"""Seeded damage to text, bytes and JSON."""

_PIECES = [
    *"\"'\\/|,:;$%*?+-.=&#{}[]()<> \t\r\n\x00\x1b\x7f",
    *["½", "1/2", "–", "٣", "²", "ß", "İ", "\u202e", "\ufeff", "\ud800", "😀", "%s", "{0}", "{{7*7}}", "' OR 1=1 --"],
    *["0", "-1", "1e999", "NaN", "9" * 30, "0000-00-00", "9999-12-31T23:59:59-23:59", "0001-01-01", "2027-02-30"],
    *["ge", "ne", "ap", ":not", ":missing", ":Patient", "Patient/", "urn:uuid:", "_history/", "../", "ctrl+", "mL"],
]
_VALUES = [
    None,
    True,
    False,
    0,
    -1,
    2**31,
    2**63,
    10**400,
    0.5,
    1e308,
    float("nan"),
    "",
    " ",
    [],
    {},
    [[]],
    [None],
    [{}],
]
_LENGTHS = (2, 3, 50, 1000, 30_000)


def text(random, original):
    cut, end = sorted(random.randint(0, len(original)) for _ in range(2))
    piece = random.choice(_PIECES)
    middle = random.choice(
        ["", piece, piece + original[cut:end], (original[cut:end][:8] or piece) * random.choice(_LENGTHS)]
    )
    return original[:cut] + middle + original[end:]


def _places(value, path=()):
    yield path
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in list(children)[:40]:
        yield from _places(child, (*path, key))


def _at(value, path):
    return _at(value[path[0]], path[1:]) if path else value


def _changed(value, path, change):
    if not path:
        return change(value)
    copy = value.copy()
    copy[path[0]] = _changed(value[path[0]], path[1:], change)
    return copy


def _nested(random, value):
    key = random.choice((None, "extension", "contained", "options"))
    for _ in range(random.choice((1, 15, 150))):
        value = {key: [value]} if key else [value]
    return value


def _within(random, value):
    if isinstance(value, str):
        return text(random, value)
    if isinstance(value, list) and value:
        return random.choice([value[1:], value[::-1], value + value[:1] * random.choice(_LENGTHS[:4])])
    if isinstance(value, dict) and value:
        key = random.choice(list(value))
        return {name: one for name, one in value.items() if name != key} | random.choice(
            [{}, {text(random, key): value[key]}]
        )
    return random.choice(_VALUES)


def structure(random, value):
    """One to three changes. The original is left as it was."""
    for _ in range(random.choice((1, 1, 2, 3))):
        places = list(_places(value))
        elsewhere = _at(value, random.choice(places))
        changes = [lambda one: _within(random, one)] * 4 + [lambda one: _nested(random, one)]
        changes += [lambda _: random.choice(_VALUES), lambda _, other=elsewhere: other]
        value = _changed(value, random.choice(places), random.choice(changes))
    return value


def octets(random, original):
    cut = random.randint(0, len(original))
    middle = random.choice([b"", random.randbytes(2), b"[" * 100_000, b"\n", b"\xff\xfe"])
    return original[:cut] + middle + original[cut + random.choice((0, 1, len(original))) :]
