"""Keeps a conversation of any length under a budget of tokens and images, by one method for every model.

A conversation only ever grows, so that the prompt cache serves it and no provider finds an earlier turn edited. When it
is nearly full the model is asked for notes, and a new conversation begins with the prompt, the notes and the latest
turns.
"""

from dataclasses import dataclass
from typing import Literal

from chartwork_ehr.storage.shapes import Json
from cua_harness.agents.chat import recap, tokens
from cua_harness.agents.chat.messages import Content, Message, Reply, Turn

METHOD = "notes-1"
"""Recorded in run.json. It needs a new number with any change to what a model keeps."""
FULL = 0.8
"""The share of the budget past which a conversation ends. The rest is room for the turn that asks for notes."""
LEAST_ROOM = 1500
"""Tokens for notes and turns, beyond the prompt, the tools and a screen, with less than which nobody could work."""
_LONGEST_NOTES = 4000
_FEWEST_TURNS_FOR_NOTES = 3
_MOST_OVERFLOWS_IN_A_ROW = 4

EXPLANATION = (
    "When this conversation grows long, you will be asked for notes, and will go on from those and your latest turns."
)
_ASK = (
    "This conversation is about to be cleared. You will keep only the work as it was given, your notes and your latest "
    "turns. Write your notes now, as plain text of at most {words} words, with no action in it. They replace any "
    "earlier notes, so include all that you still need: what is done, what is left, and the ids, names and values that "
    "you have read. This costs no action."
)
_LATER = "Your last reply has been dealt with, and you will see what came of it next. "


@dataclass(frozen=True)
class Budget:
    context: int = 100_000
    """The most tokens in a request."""
    max_images: int = 20
    keep_screens: int = 4

    @property
    def screens_kept(self) -> int:
        """How many of the latest screens go into a new conversation, which must have room for more."""
        return min(self.keep_screens, max(1, self.max_images // 3))


@dataclass(frozen=True)
class Briefing:
    """What every conversation begins with."""

    prompt: str
    functions: list[Json]
    instructions: str | None = None
    """A dialect's. With them the model writes its actions as text, and is offered no functions."""

    def count_tokens(self) -> int:
        offered = tokens.of_json(self.functions) if self.instructions is None else tokens.of_text(self.instructions)
        return tokens.of_text(self.prompt) + offered


class History:
    def __init__(self, budget: Budget, briefing: Briefing, status: str, screen: Content) -> None:
        self.briefing = briefing
        self.messages: list[Message | Reply] = [Message([briefing.prompt, status, *screen])]
        """The next request."""
        self.notes = ""
        self.asking: Literal["for notes", "for notes, blind"] | None = None
        """Blind means that the model has not been shown what came of its last turn."""
        self._budget, self._context = budget, budget.context
        self._next_briefing = briefing
        self._turns: list[Turn] = []
        self._turns_here = 0
        """How many were taken in this conversation."""
        self._unnoted = 0
        """How many of the latest turns came after the notes."""
        self._heaviness = 1.0
        """How many of the provider's tokens go to one of ours, if more than one."""
        self._overflows = 0

    def _count(self, messages: list[Message | Reply]) -> int:
        offered = self.briefing.count_tokens() - tokens.of_text(self.briefing.prompt)
        return offered + tokens.of_messages(messages)

    def _share_used(self, messages: list[Message | Reply]) -> float:
        return self._count(messages) * self._heaviness / self._context

    def _spare_images(self, messages: list[Message | Reply]) -> int:
        return self._budget.max_images - sum(one.count_pictures() for one in messages if isinstance(one, Message))

    def _room(self) -> int:
        """For the notes and the turns of a new conversation."""
        return int(FULL * self._context / self._heaviness) - self._next_briefing.count_tokens()

    def _longest_notes(self) -> int:
        return min(_LONGEST_NOTES, max(self._room(), LEAST_ROOM) // 5)

    def _recap(self) -> recap.Recap:
        room = self._room() - tokens.of_text(self.notes)
        return recap.of_latest(self._turns, room, self._budget.screens_kept, self._budget.max_images)

    def heard(self, reply: Reply) -> None:
        """Takes the provider's count of the request, which overrules ours when it is higher."""
        if reply.input_tokens:
            self._heaviness = max(1, reply.input_tokens / self._count(self.messages))
        self._overflows = 0

    def add(self, turn: Turn, briefing: Briefing) -> None:
        """`briefing` is the one that holds after the turn. A change of role changes the tools."""
        self._turns.append(turn)
        self._turns_here += 1
        self._unnoted += 1
        self._next_briefing = briefing
        if self.asking:
            self.start_afresh()
            return
        longer = [*self.messages, turn.reply, turn.message()]
        spare_images = self._spare_images(longer)
        fits = self._share_used(longer) <= FULL and spare_images >= 0 and briefing == self.briefing
        if fits and spare_images > 0:
            self.messages = longer
        elif self._is_worth_notes():
            self._ask_for_notes(turn)
        elif fits:
            self.messages = longer
        else:
            self.start_afresh()

    def _is_worth_notes(self) -> bool:
        """A model that may see only an image or two is not asked at every turn, but only before a turn is lost."""
        return self._turns_here >= _FEWEST_TURNS_FOR_NOTES or len(self._recap().turns) < self._unnoted

    def _ask_for_notes(self, turn: Turn) -> None:
        asking = [*self.messages, turn.reply, turn.message(self._request())]
        if self._share_used(asking) <= 1 and self._spare_images(asking) >= 0:
            self.messages, self.asking = asking, "for notes"
        else:
            self._ask_blind(self.messages)

    def _ask_blind(self, accepted: list[Message | Reply]) -> None:
        """The last turn does not fit, so the request that came before it is extended without it."""
        said = Reply(text=tokens.clipped(self._turns[-1].reply.text, 100))
        self.messages = [*accepted, said, Message([], request=_LATER + self._request())]
        self.asking = "for notes, blind"

    def _request(self) -> str:
        return _ASK.format(words=self._longest_notes() // 30 * 10)

    def note(self, reply: Reply) -> None:
        """Takes the reply to the request for notes. Only whole notes replace the earlier ones."""
        text, is_blind = reply.text.strip(), self.asking == "for notes, blind"
        if reply.trouble == "refusal" or not text or (is_blind and reply.calls):
            return
        if reply.calls:
            added = f"{self.notes}\n{text}".strip()
            text = added if tokens.of_text(added) <= self._longest_notes() else self.notes
        elif reply.trouble == "output_limit" and self.notes:
            text = f"{text}\n[Those were cut off. Your earlier notes:]\n{self.notes}"
        self.notes = tokens.clipped(text, self._longest_notes())
        self._unnoted = 1 if is_blind else 0

    def start_afresh(self) -> None:
        kept = self._recap()
        self._turns = self._turns[-len(kept.turns) :]
        self._unnoted = min(self._unnoted, len(self._turns))
        self._turns_here = 0
        self.briefing = self._next_briefing
        self.asking = None
        as_dialogue = self.briefing.instructions is not None
        self.messages = kept.messages(self.briefing.prompt, self.notes, as_dialogue=as_dialogue)

    def shrink(self) -> bool:
        """After the provider refused the request as too long. False if no shorter one is worth sending."""
        self._context = min(self._context, int(0.8 * self._count(self.messages) * self._heaviness))
        self._overflows += 1
        if not self._turns or self._overflows > _MOST_OVERFLOWS_IN_A_ROW or self._room() < LEAST_ROOM:
            return False
        last_reply = self.messages[-2] if len(self.messages) > 1 else None
        if last_reply is self._turns[-1].reply:
            self._ask_blind(self.messages[:-2])
        else:
            self.start_afresh()
        return True
