"""How long each role's items take to stage in one clinic, background included."""

import time
from statistics import median

from measuring import hardware

from chartwork_ehr.generate.base import SCENARIO_DATES, base_for
from chartwork_ehr.roles import EVERYONE
from cua_harness.packs.combining import combined
from cua_harness.packs.loading import load_pack

COUNTS = (100, 300)
SEEDS = range(7)


def main():
    for day in SCENARIO_DATES:
        base_for(day)
    print(f"{hardware()}\nSeconds for each count of items: the median, and the slowest")
    for role in EVERYONE:
        tasks = load_pack().select(role=role, tier="primary")
        seconds = {count: [] for count in COUNTS}
        # In turns, so that a change in the machine's speed falls on both counts alike.
        for seed in SEEDS:
            for count in COUNTS:
                started = time.perf_counter()
                combined(tasks, count).generate(seed)
                seconds[count].append(time.perf_counter() - started)
        few, many = (median(its) for its in seconds.values())
        figures = "   ".join(f"{count}: {median(its):.2f}, {max(its):.2f}" for count, its in seconds.items())
        print(f"{role:<11}{figures}   {many / few:.1f}×")


if __name__ == "__main__":
    main()
