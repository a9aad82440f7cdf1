"""What passes between the harness and a model."""

from dataclasses import dataclass, field
from typing import Any, Literal

from chartwork_ehr.storage.shapes import Json

Act = Json | str
"""One of our actions or, as text, why what the model asked for cannot be done. Either costs one step."""
Content = list[str | bytes]
"""Text and PNG pictures, in order."""
Trouble = Literal["refusal", "output_limit", "bad_format"]


@dataclass(frozen=True)
class Call:
    written: str
    """As the model put it, in its own action format and coordinates."""
    acts: list[Act]
    id: str | None = None
    """None for a call that came as text."""
    repaired: bool = False
    confirmation: str | None = None
    """Why the vendor wants a person to approve it."""
    remark: str = ""
    """Said in its answer, in place of "Done"."""
    needs_picture: bool = False
    """Whether the vendor's format puts a picture in its answer, if only a blank one."""


@dataclass(frozen=True)
class Reply:
    """The model's message."""

    text: str = ""
    thinking: str = ""
    calls: list[Call] = field(default_factory=list)
    trouble: Trouble | None = None
    """Why it has no calls, if the model did not simply leave them out."""
    detail: str = ""
    """More about the trouble, for the model."""
    input_tokens: int = 0
    """The size of the request that it answers, as the provider counted it. 0 if the provider did not say."""
    output_tokens: int = 0
    original: Any = None
    """The provider's own message, which goes back unchanged if it has real calls."""

    @property
    def has_real_calls(self) -> bool:
        return any(call.id for call in self.calls)

    @property
    def words(self) -> str:
        """What goes back otherwise. Vendors refuse an empty message, and thinking that nothing follows."""
        return self.text.strip() or "(No reply.)"


@dataclass(frozen=True)
class Answer:
    """What became of one call."""

    call: Call
    text: str
    outcome: Literal["success", "failed", "denied"] = "success"
    pictures: list[bytes] = field(default_factory=list)
    """From each zoom or screenshot of the call, unless that was the turn's last action."""


@dataclass(frozen=True)
class Message:
    """The harness's message."""

    content: Content
    """Comes after the answers: the actions left and the screen."""
    answers: list[Answer] = field(default_factory=list)
    request: str = ""
    """An instruction. It is sent as the user's words, since models rightly distrust one inside a tool's result."""

    def as_content(self) -> Content:
        """All of it, for a model whose calls came as text."""
        answered: Content = []
        for answer in self.answers:
            answered += [answer.text, *answer.pictures]
        return [*answered, *self.content, *filter(None, [self.request])]

    def count_pictures(self) -> int:
        blanks = [answer for answer in self.answers[:-1] if answer.call.needs_picture and not answer.pictures]
        return len(blanks) + len(pictures_in(self.as_content()))


@dataclass(frozen=True)
class Turn:
    """A reply, and all that came of it."""

    reply: Reply
    answers: list[Answer]
    status: str
    screen: Content

    def message(self, request: str = "") -> Message:
        return Message([self.status, *self.screen], self.answers, request)


def pictures_in(content: Content) -> list[bytes]:
    return [part for part in content if isinstance(part, bytes)]


def text_in(content: Content) -> str:
    return "\n".join(part for part in content if isinstance(part, str))
