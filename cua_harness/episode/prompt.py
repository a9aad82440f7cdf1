"""The evaluation prompt. Every agent gets the same one; any change to its words needs a new version."""

from chartwork_ehr.schemas import CONVENTIONS
from chartwork_ehr.words import long_date
from cua_harness.episode.episode import Episode
from cua_harness.protocol.actions import ACTIONS
from cua_harness.protocol.coordinates import Space
from cua_harness.protocol.modes import Mode

PROMPT_VERSION = 2
BY_FUNCTIONS = "Act only by calling your tools, and end by calling finish."
BY_TEXT = "Act only in the format that you were given, and end with the action that finishes."

_POSTS = {
    "reception": "a receptionist",
    "doctor": "a doctor",
    "lab": "a lab technician",
    "pharmacy": "a pharmacist",
    "admin": "an administrator",
}
_BRIEF = """\
You are {actor.name}, {post} at the {actor.branch_name} branch of Chartwork Clinic in Bengaluru. Today is {today}.
A colleague has given you one piece of work to do in the clinic's electronic health record (EHR).

- The staff handbook in the EHR states the clinic's rules. Follow it: the EHR itself will let you make mistakes.
- Your work is judged by the record that you leave. Change nothing that the work does not call for.
- If the record shows that there is nothing left to do, change nothing.
- If the work cannot safely be done, leave it undone and send the message that the handbook calls for.
- {others}"""
_OTHERS = {
    "primary": "Nobody will answer questions.",
    "extended": "Your colleagues are at work too, so the record can change. Not every message or query gets "
    "an answer. One that does gets it at once, so do not wait for one.",
}


def briefing(episode: Episode) -> str:
    """What agents and people are both told."""
    actor, *team = episode.staff
    others = _OTHERS[episode.case.tier]
    lines = [_BRIEF.format(actor=actor, post=_POSTS[actor.role], today=long_date(episode.today), others=others)]
    if team:
        lines += ["", "For this work you stand in for each of these. Sign out and in to do each part as the right one."]
        lines += [f"- {one.name}, {_POSTS[one.role]} at {one.branch_name}: {one.username}" for one in episode.staff]
        lines.append(f"Those are the usernames. At the login page, each has the password {episode.team_password}")
    return "\n".join(lines)


def _interface(mode: Mode, space: Space) -> list[str]:
    lines = []
    if mode != "api":
        width, height = space.extent
        lines.append(f"You see the EHR in a browser. x runs from 0 to {width - 1}, and y from 0 to {height - 1}.")
    if mode in ("dom", "hybrid"):
        lines.append("You also get the page as text. A click can name an element's `ref` there in place of x and y.")
    if mode in ("api", "hybrid"):
        lines.append(f"The EHR's tools for your role are described separately. {CONVENTIONS}")
    return lines


def sign_in_lines(episode: Episode) -> list[str]:
    if not episode.password:
        return []
    return [f"Sign in with the username {episode.staff[0].username} and the password {episode.password}"]


def write_prompt(episode: Episode, mode: Mode, space: Space) -> str:
    lines = [briefing(episode), "", *sign_in_lines(episode), *_interface(mode, space)]
    lines.append(f'You have {episode.limit} actions, counting the last. Each is a JSON object with a "type":')
    lines += [f"- {name}: {kind.__doc__}" for name, kind in ACTIONS[mode].items()]
    return "\n".join([*lines, "", "The work:", episode.case.instruction])


def write_prompt_for_functions(episode: Episode, mode: Mode, acting: str = BY_FUNCTIONS) -> str:
    """For an agent whose actions are described elsewhere, as functions or by a dialect. The words suit any model."""
    lines = [briefing(episode), "", *sign_in_lines(episode)]
    lines.append(f"{acting} You have {episode.limit} actions, counting the last.")
    if mode != "api":
        lines.append("Older screens may be dropped from view, so write down what you will need from them.")
    if mode in ("api", "hybrid"):
        lines.append(CONVENTIONS)
    return "\n".join([*lines, "", "The work:", episode.case.instruction])
