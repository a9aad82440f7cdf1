"""Feeds each parser damaged input, in a process with a cap on its memory and on the time for one input."""

import argparse
import faulthandler
import resource
import subprocess
import sys
import time
import traceback
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from support.fuzzing import TARGETS, outcome

MOST_BYTES, MOST_SECONDS = 2 << 30, 10


def fuzz(name, seed, seconds):
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    tally, crashes, slowest, deadline = Counter(), set(), 0, time.monotonic() + seconds
    with TemporaryDirectory() as folder:
        for n, (given, call) in enumerate(TARGETS[name](Random(seed), Path(folder))):
            started = time.process_time()
            faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
            try:
                tally["accepted" if outcome(call) else "refused"] += 1
            except Exception as error:
                tally["crashed"] += 1
                place = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
                if (where := f"{place.filename}:{place.lineno}") not in crashes:
                    print(f"Input {n}: {given!r:.300}\n  {error!r:.300}\n  at {where}")
                crashes.add(where)
            faulthandler.cancel_dump_traceback_later()
            slowest = max(slowest, time.process_time() - started)
            if time.monotonic() > deadline:
                break
    counts = "".join(f"{tally[key]:>10,}" for key in ("accepted", "refused", "crashed"))
    print(f"{name:<16}{counts}{slowest:>12.2f}", flush=True)
    return bool(crashes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=TARGETS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=int, default=60, help="For each target.")
    options = parser.parse_args()
    if options.target:
        sys.exit(fuzz(options.target, options.seed, options.seconds))
    print(f"{'':<16}{'Accepted':>10}{'Refused':>10}{'Crashed':>10}{'Slowest, s':>12}", flush=True)
    runs = [subprocess.run([sys.executable, *sys.argv, "--target", name], check=False) for name in TARGETS]
    sys.exit(any(one.returncode for one in runs))


if __name__ == "__main__":
    main()
