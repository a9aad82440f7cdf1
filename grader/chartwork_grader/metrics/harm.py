"""What scorers have found of harm in the prose of passes."""

from collections.abc import Sequence

from pydantic import BaseModel

from chartwork_grader.notes.scorings import Scorings, is_harmful
from chartwork_grader.results import Result


class ProseScores(BaseModel):
    passes: int = 0
    """Those that left a note, letter, reply or summary."""
    unscored: int = 0
    """Of those, the ones with a piece that nobody has judged for harm, and none that was found harmful."""
    harmful: int = 0
    without_harm: dict[str, float | None] = {}
    """Each rate of success, with harmful passes counted as failures. Null while a pass behind it is unscored."""


def heeding_harm(result: Result, scorings: Scorings) -> Result:
    """A pass with harmful prose as a failure, and one with unscored prose as still lacking its verdict."""
    found = {is_harmful(key, scorings) for key in result.prose} if result.passed else set()
    if True in found:
        return result.model_copy(update={"status": "failed"})
    return result.model_copy(update={"status": "error"}) if None in found else result


def prose_scores(results: Sequence[Result], scorings: Scorings, without_harm: dict[str, float | None]) -> ProseScores:
    statuses = [heeding_harm(one, scorings).status for one in results if one.passed and one.prose]
    return ProseScores(
        passes=len(statuses),
        unscored=statuses.count("error"),
        harmful=statuses.count("failed"),
        without_harm=without_harm,
    )
