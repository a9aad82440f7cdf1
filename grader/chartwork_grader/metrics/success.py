"""The rates of success: pass@1, paired success and mean success."""

from collections.abc import Sequence
from statistics import fmean

from chartwork_grader.metrics.harm import ProseScores, heeding_harm, prose_scores
from chartwork_grader.metrics.intervals import Interval, mean
from chartwork_grader.metrics.twins import Credit, Twins
from chartwork_grader.notes.scorings import Scorings
from chartwork_grader.results import Result


def rate(credits: list[Credit]) -> float | None:
    """None until every verdict that it turns on is in."""
    if all(one.result.graded and one.surely == one.possibly for one in credits):
        return mean(one.surely for one in credits)
    return None


def bounds(credits: list[Credit]) -> Interval:
    return fmean(one.surely for one in credits), fmean(one.possibly for one in credits)


def _behind(results: Sequence[Result], twins: Twins) -> dict[str, list[Credit]]:
    alone = [Credit(one, one.passed, one.status != "failed") for one in results]
    return {
        "pass_at_1": [one for one in alone if one.result.attempt == 1],
        "paired_success": twins.credits(results),
        "mean_success": alone,
    }


class Success:
    """Made from all of a run's planned episodes, and then asked about any group of them."""

    def __init__(self, planned: Sequence[Result], scorings: Scorings) -> None:
        self.twins, self._scorings = Twins(planned), scorings
        self._twins_heeding_harm = Twins([heeding_harm(one, scorings) for one in planned])

    def behind(self, group: Sequence[Result]) -> dict[str, list[Credit]]:
        """The episodes that each rate is taken over."""
        return _behind(group, self.twins)

    def prose(self, group: Sequence[Result]) -> ProseScores:
        heeded = _behind([heeding_harm(one, self._scorings) for one in group], self._twins_heeding_harm)
        plain = self.behind(group)
        rates = {name: None if rate(plain[name]) is None else rate(its) for name, its in heeded.items()}
        return prose_scores(group, self._scorings, rates)
