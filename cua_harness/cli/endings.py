"""Says so when a run's score measures the agent's format, and not its work."""

from collections import Counter

from chartwork_grader.results import Result
from chartwork_grader.runs import RunFolder

_MOSTLY_ERRORS = "mostly_errors"
_CAUSES = {
    "no_action": "the model kept replying without a call. If it writes its actions as text, give it a dialect",
    "bad_format": "the model kept writing actions that could not be read. Check that --agent-arg dialect= and the "
    "server's tool-call parser suit it",
    "output_limit": "the model's replies kept being cut off. Raise --agent-arg max_tokens=, or lower --effort",
    "refusal": "the model kept refusing, or its vendor blocked the replies",
    "context_limit": "even the shortest request overflowed the model's context. Serve it with a larger one",
    _MOSTLY_ERRORS: "most actions were answered with an error. Check the agent's action format and --coordinates",
}
_LONGEST_EXAMPLE = 200


def _cause(result: Result) -> str | None:
    if result.ended in _CAUSES:
        return result.ended
    if not result.passed and result.failed_actions > result.actions / 2:
        return _MOSTLY_ERRORS
    return None


def _example(folder: RunFolder, result: Result) -> str:
    episode = folder.episode(result.task, result.attempt)
    failed = [step for step in episode.steps() if step.error] if episode.was_played() else []
    if not failed:
        return ""
    if failed[-1].action is None and failed[-1].said:
        return f" One reply: {' '.join(failed[-1].said.split())[:_LONGEST_EXAMPLE]!r}"
    return f" One error: {str(failed[-1].error)[:_LONGEST_EXAMPLE]}"


def format_notice(folder: RunFolder, results: list[Result]) -> str | None:
    """None unless most episodes failed for a reason of format. It names the commonest."""
    graded = [result for result in results if result.graded]
    causes = Counter(cause for result in graded if (cause := _cause(result)))
    if causes.total() <= len(graded) / 2 or folder.run().entrant.scripted:
        return None
    ((cause, count),) = causes.most_common(1)
    example = _example(folder, next(result for result in graded if _cause(result) == cause))
    return f"This score says little about the work. In {count} of {len(graded)} episodes {_CAUSES[cause]}.{example}"
