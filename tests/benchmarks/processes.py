"""Which process spends the processor's time in a dom-mode reset and step."""

from collections import Counter
from contextlib import suppress
from itertools import cycle, islice

import psutil
from measuring import family
from steps import LINKS, Ours

from cua_harness import Env
from cua_harness.basics.gc_tuning import collect_seldom

REPEATS = 20


def spent():
    """In milliseconds. A page's process that has ended counts through its parent."""
    found = Counter()
    for member in family():
        with suppress(psutil.Error):
            name = "Playwright" if "run-driver" in member.cmdline() else "Chromium"
            name = "Python" if member == psutil.Process() else name
            found[name] += 1000 * sum(member.cpu_times()[: 4 if name == "Chromium" else 2])
    return found


def show(name, work, inputs):
    before = spent()
    for given in islice(inputs, REPEATS):
        work(*given)
    print(f"{name}: " + ", ".join(f"{who} {ms / REPEATS:.0f} ms" for who, ms in (spent() - before).items()))


if __name__ == "__main__":
    collect_seldom()
    with Env("dom") as env:
        ours = Ours(env)
        for _ in range(8):
            ours.reset()
        show("Reset", ours.reset, cycle([()]))
        show("Step", ours.step, cycle(zip(LINKS)))
