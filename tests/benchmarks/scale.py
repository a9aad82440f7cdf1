"""Reset, step and grade by tools, in a clinic of the usual size and in one with ten times the patients."""

from collections import defaultdict
from statistics import median
from unittest.mock import patch

from measuring import timed

from chartwork_ehr.generate.base import PATIENTS, SCENARIO_DATES, build
from cua_harness import Env
from cua_harness.agents.scripted import reference
from cua_harness.authoring.tasks import tasks_of
from cua_harness.basics.gc_tuning import collect_seldom


def main():
    collect_seldom()
    bases = {size: build(SCENARIO_DATES[0], size) for size in (PATIENTS, 10 * PATIENTS)}
    times = {size: defaultdict(list) for size in bases}
    with Env("api") as env:
        flows = dict.fromkeys(task.workflow for task in env.pack.select(tier="primary"))
        for seed, flow in enumerate(flows):
            for size, base in bases.items():
                with patch("chartwork_ehr.generate.clinic.base_for", return_value=base):
                    times[size]["reset"].append(timed(lambda f=flow, s=seed: env.reset(tasks_of(f)[0].generate(s))))
                reference(env)
                times[size]["step"] += [(one.end - one.start) / 1e6 for one in env.episode.timings[:-1]]
                times[size]["grade"].append(timed(env.grade))
    small, large = ({name: median(its) for name, its in one.items()} for one in times.values())
    print(f"{'Median ms':<10}{PATIENTS:>8}{10 * PATIENTS:>8}")
    for name in small:
        print(f"{name:<10}{small[name]:>8.1f}{large[name]:>8.1f}{large[name] / small[name]:>8.1f}×")


if __name__ == "__main__":
    main()
