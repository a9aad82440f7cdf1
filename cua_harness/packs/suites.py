"""The standard runs. A suite fixes the tasks, the seeds, the attempts and the limits."""

from dataclasses import dataclass

from chartwork_grader.case import Tier
from chartwork_grader.protocol import Limits
from cua_harness.packs.splits import Split

HOUR = 3600.0


@dataclass(frozen=True)
class Suite:
    tier: Tier
    split: Split
    attempts: int
    limits: Limits
    tasks: tuple[str, ...] = ()


SUITES = {
    "smoke": Suite(
        "primary",
        "dev",
        attempts=1,
        limits=Limits(seconds=HOUR),
        tasks=(
            "front_office.register_minor.guardian_present",
            "clinical.close_visit.revised",
            "clinical.enter_results.other_units",
            "clinical.dispense.oldest_expired",
            "operations.onboard_staff.new",
        ),
    ),
    "primary": Suite("primary", "test", attempts=3, limits=Limits(seconds=HOUR)),
    "extended": Suite("extended", "test", attempts=3, limits=Limits(seconds=6 * HOUR)),
}
