"""The loop that every model is played by, without the sending: `messages` is the next request, and `take` its reply."""

from dataclasses import replace

from cua_harness.agents.chat import packing
from cua_harness.agents.chat.calls import function_call
from cua_harness.agents.chat.dialects import Dialect
from cua_harness.agents.chat.history import EXPLANATION, Briefing, Budget, History
from cua_harness.agents.chat.messages import Act, Call, Message, Reply
from cua_harness.agents.chat.turns import carry_out, screen_of
from cua_harness.agents.functions import functions_of, status_text
from cua_harness.basics.credentials import redact
from cua_harness.env import Env
from cua_harness.episode.prompt import BY_FUNCTIONS, BY_TEXT, write_prompt_for_functions

MOST_IDLE_TURNS = 3
"""After this many replies in a row with no call in them, the episode ends."""


class Conversation:
    def __init__(
        self, env: Env, budget: Budget, *, dialect: Dialect | None = None, images: bool = True, approve: bool = True
    ) -> None:
        self._env, self._dialect, self._images, self._approve = env, dialect, images, approve
        acting = BY_TEXT if dialect else BY_FUNCTIONS
        self._prompt = write_prompt_for_functions(env.episode, env.mode, f"{EXPLANATION} {acting}")
        env.episode.shown.prompt_for_functions = self._prompt
        self._idle_turns = 0
        screen = screen_of(env.observation, images=images)
        self._history = History(budget, self._brief(), status_text(env.observation), screen)

    def _brief(self) -> Briefing:
        functions = functions_of(self._env)
        instructions = self._dialect.prompt(functions) if self._dialect else None
        return Briefing(self._prompt, functions, instructions)

    @property
    def briefing(self) -> Briefing:
        return self._history.briefing

    @property
    def messages(self) -> list[Message | Reply]:
        return self._history.messages

    def _calls_in(self, text: str) -> list[Call]:
        if not self._dialect:
            return [function_call(self._env, self.briefing, *call, None) for call in packing.calls_in(text)]
        acts: list[Act] = list(self._dialect.parse(text))
        if not acts:
            raise ValueError("Write one in the format that you were given.")
        return [Call("", [act]) for act in acts]

    def _read(self, reply: Reply) -> Reply:
        spoken = packing.without_thinking(reply.text)
        if spoken != reply.text:
            reply = replace(reply, text=spoken, thinking=reply.thinking + reply.text.replace(spoken, ""))
        if reply.trouble:
            # A reply that was cut off may hold half of a call, such as a note without its end.
            return replace(reply, calls=[])
        if reply.calls:
            return reply
        try:
            calls = self._calls_in(reply.text)
        except ValueError as error:
            return replace(reply, trouble="bad_format", detail=str(error)[:300])
        if self._history.asking and self._only_quotes(reply.text, calls):
            return reply
        return replace(reply, calls=calls)

    def _only_quotes(self, notes: str, calls: list[Call]) -> bool:
        """Notes may well list the calls that were made, and those must not be made again."""
        taken = [step.action for step in self._env.episode.steps]
        tool_calls = [act for call in calls for act in call.acts if isinstance(act, dict) and act.get("type") == "tool"]
        return any(act in taken for act in tool_calls) or not packing.ends_like_a_call(notes)

    def take(self, reply: Reply) -> None:
        """Carries it out, and makes the next request ready unless the episode is over."""
        env, history, reply = self._env, self._history, self._read(reply)
        history.heard(reply)
        if history.asking:
            history.note(reply)
            env.episode.annotate(env.episode.actions, notes=redact(history.notes) or None)
            if not reply.calls or history.asking == "for notes, blind":
                history.start_afresh()
                return
        turn = carry_out(env, reply, images=self._images, approve=self._approve)
        self._idle_turns = 0 if reply.calls else self._idle_turns + 1
        if self._idle_turns == MOST_IDLE_TURNS:
            env.cut_short(reply.trouble or "no_action")
        if not env.observation.done:
            history.add(turn, self._brief())

    def overflowed(self) -> None:
        """The provider found the request too long. The next is shorter or, if none can be, the episode ends."""
        if not self._history.shrink():
            self._env.cut_short("context_limit")
