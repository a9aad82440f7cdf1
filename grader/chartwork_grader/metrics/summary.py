"""summary.json: a run's scores, their intervals, and the same by each breakdown."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from chartwork_grader.metrics.intervals import Interval, bootstrap, covering
from chartwork_grader.metrics.scores import Scores, score
from chartwork_grader.metrics.success import Success
from chartwork_grader.notes.scorings import Scorings
from chartwork_grader.notes.summary import NoteScores, summarise_notes
from chartwork_grader.results import Result, grouped
from chartwork_grader.spending import Spend

BREAKDOWNS = ("area", "role", "workflow", "kind", "tier", "mode")


class Summary(Scores):
    bootstrap: dict[str, Interval]
    """Clustered by workflow."""
    bootstrap_by_participant: dict[str, Interval]
    interval: dict[str, Interval]
    """The headline: it covers each bootstrap's interval and Wilson's."""
    participants: int
    notes: NoteScores | None
    spent: Spend | None = None
    """Every call that was paid for, also in episodes that were cut short or run again."""
    by_area: dict[str, Scores]
    by_role: dict[str, Scores]
    by_workflow: dict[str, Scores]
    by_kind: dict[str, Scores]
    by_tier: dict[str, Scores]
    by_mode: dict[str, Scores]

    def by(self, breakdown: str) -> dict[str, Scores]:
        groups: dict[str, Scores] = getattr(self, f"by_{breakdown}")
        return groups


def summarise(
    results: Sequence[Result],
    spent: Spend | None = None,
    missing: Sequence[Result] = (),
    scorings: Scorings | None = None,
) -> Summary:
    success = Success([*results, *missing], scorings or {})

    def by(breakdown: str) -> dict[str, Scores]:
        played, unplayed = (grouped(its, attrgetter(breakdown)) for its in (results, missing))
        return {
            name: score(played.get(name, []), unplayed.get(name, []), success) for name in sorted(played | unplayed)
        }

    whole = score(results, missing, success)
    rated = {name: its for name, its in success.behind(results).items() if name in whole.wilson}

    def resampled(cluster: str) -> dict[str, Interval]:
        found = {}
        for name, credits in rated.items():
            clusters = defaultdict(list)
            for one in credits:
                clusters[str(getattr(one.result, cluster))].append(one.surely)
            if interval := bootstrap([clusters[key] for key in sorted(clusters)]):
                found[name] = interval
        return found

    workflows, people = resampled("workflow"), resampled("participant")
    return Summary(
        **dict(whole),
        bootstrap=workflows,
        bootstrap_by_participant=people,
        interval={name: covering(whole.wilson[name], workflows.get(name), people.get(name)) for name in rated},
        participants=len({one.participant for one in results} - {None}),
        notes=summarise_notes(results, scorings or {}),
        spent=spent,
        **{f"by_{breakdown}": by(breakdown) for breakdown in BREAKDOWNS},
    )
