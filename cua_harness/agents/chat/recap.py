"""The latest turns, as a new conversation is told of them.

They go as text and pictures, and never as the provider's own calls, which cannot be parted from their thinking.
"""

from dataclasses import dataclass, replace

from cua_harness.agents.chat import tokens
from cua_harness.agents.chat.messages import Content, Message, Reply, Turn, pictures_in, text_in

SHARE = 1 / 3
"""Of a new conversation's room, how much its earlier turns may take."""
_LONGEST_WORDS = 500


@dataclass(frozen=True)
class Told:
    """One turn: the model's part, and ours."""

    said: str
    seen: Content

    def count_tokens(self) -> int:
        return 20 + tokens.of_content([self.said, *self.seen])


@dataclass(frozen=True)
class Recap:
    turns: list[Told]

    def messages(self, prompt: str, notes: str, *, as_dialogue: bool) -> list[Message | Reply]:
        """A model that calls functions gets one message, since it would imitate calls that it saw itself write out."""
        opening: Content = [prompt]
        if notes:
            opening.append(f"Your notes on the work so far:\n{notes}")
        opening.append("You have already begun. Your latest turns follow, and then you go on from where they end.")
        if not as_dialogue:
            for turn in self.turns:
                opening += [f"You: {turn.said}", *turn.seen]
            return [Message(opening)]
        messages: list[Message | Reply] = [Message(opening)]
        for turn in self.turns:
            messages += [Reply(text=turn.said), Message(turn.seen)]
        return messages


def _told(turn: Turn, *, with_screen: bool) -> Told:
    calls = [call.written for call in turn.reply.calls if call.id]
    said = "\n".join(filter(None, [turn.reply.text, *calls]))
    if with_screen:
        return Told(said, turn.message().as_content())
    return Told(said, [*(answer.text for answer in turn.answers), turn.status])


def _fitted(turn: Told, room: int, most_images: int) -> Told:
    """The last turn is always told. If it must be cut, its oldest pictures and its longest texts lose most."""
    if turn.count_tokens() <= room and len(pictures_in(turn.seen)) <= most_images:
        return turn
    seen = list(turn.seen)
    while (pictures := pictures_in(seen))[1:] and (
        len(pictures) > most_images or tokens.of_content(list(pictures)) > room / 2
    ):
        seen[seen.index(pictures[0])] = "[A picture is left out here, because it does not fit.]"
    fitted, longest = Told(tokens.clipped(turn.said, _LONGEST_WORDS), seen), room
    while fitted.count_tokens() > room and longest > 50:
        longest = int(longest * 0.9)
        fitted = replace(fitted, seen=[tokens.clipped(one, longest) if isinstance(one, str) else one for one in seen])
    if fitted.count_tokens() <= room:
        return fitted
    # It has very many answers. The last parts are the actions left and the screen.
    many, last = fitted.seen[:-3], fitted.seen[-3:]
    spare = room - replace(fitted, seen=last).count_tokens()
    return replace(fitted, seen=[tokens.clipped(text_in(many), spare), *last])


def of_latest(turns: list[Turn], room: int, screens: int, most_images: int) -> Recap:
    """As many as fit, going back from the last. The latest `screens` of them keep their screens, if those fit too."""
    kept = [_fitted(_told(turns[-1], with_screen=True), room, most_images)]
    spare = room * SHARE - kept[0].count_tokens()
    images = len(pictures_in(kept[0].seen))
    for turn in reversed(turns[:-1]):
        told = _told(turn, with_screen=True)
        more = len(pictures_in(told.seen))
        if len(kept) >= screens or images + more > screens or told.count_tokens() > spare / 2:
            told, screens = _told(turn, with_screen=False), 0
        if told.count_tokens() > spare:
            break
        kept.append(told)
        spare -= told.count_tokens()
        images += more
    return Recap(kept[::-1])
