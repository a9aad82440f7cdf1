"""Before the first episode, tries all that an episode will need. It adapts what it can, and names what it cannot."""

from dataclasses import replace

from pydantic import JsonValue
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import ModelRequestParameters

from chartwork_ehr.roles import Role
from chartwork_ehr.tools import tools_for
from chartwork_grader.protocol import Limits
from chartwork_grader.spending import Spend
from cua_harness.agents.base import TriedOut
from cua_harness.agents.chat import packing, tokens
from cua_harness.agents.chat.history import FULL, LEAST_ROOM, Briefing
from cua_harness.agents.chat.messages import Answer, Call, Content, Message, Reply
from cua_harness.agents.chat.sizes import PROMPT_TOKENS, screen_tokens
from cua_harness.agents.functions import functions_for
from cua_harness.agents.meter import Meter
from cua_harness.agents.model.asking import Overflow, Rejected, ask
from cua_harness.agents.model.settings_check import check_settings
from cua_harness.agents.model.setup import Setup
from cua_harness.agents.model.window import window_of
from cua_harness.agents.model.wire import Wire
from cua_harness.basics.errors import AgentFailed, EnvironmentFault, UsageError
from cua_harness.env import Env
from cua_harness.protocol.coordinates import blank_png

_ASK = "This only tests the connection."
_LONGEST_REPLY = 256
_OTHER_WAY = "Have the server take tool calls (vLLM: --enable-auto-tool-choice), or add --agent-arg dialect=json."


class _TryOut:
    def __init__(self, setup: Setup, env: Env, roles: list[Role]) -> None:
        self._setup, self._env = setup, env
        self._role = max(roles, key=lambda role: tokens.of_json(tools_for(role)))
        self._functions = functions_for(env, tools_for(self._role))
        self._tool = "search_handbook" if env.mode == "api" else "screenshot"
        self._meter = Meter(Limits(), lambda _: None)
        self._remarks: list[str] = []

    def _briefing(self) -> Briefing:
        dialect = self._setup.dialect
        instructions = dialect.make(self._env.space.extent).prompt(self._functions) if dialect else None
        return Briefing(_ASK, self._functions, instructions)

    def _adapt(self, name: str, value: JsonValue, why: str) -> None:
        choice = self._setup.choice
        if name in choice.settings:
            raise UsageError(f"{why} Give --agent-arg {name}={str(value).lower()}, or leave it out.")
        self._setup = Setup.of(replace(choice, adapted=choice.adapted | {name: value}), self._env)
        self._remarks.append(f"{why} Going on with {name}={str(value).lower()}.")

    async def _fit_the_context(self) -> None:
        window = await window_of(self._setup.client.endpoint)
        needed = int((self._briefing().count_tokens() + PROMPT_TOKENS + self._screen_tokens() + LEAST_ROOM) / FULL)
        work = f"The {self._role} role's work in {self._env.mode} mode needs at least {needed:,} tokens"
        if window and self._setup.budget.context > window - (reply := self._reply_room(window)):
            if needed > window - reply:
                raise UsageError(f"{work} and room for a reply, and the model's context holds {window:,}.")
            if self._setup.budget.context > window or "context" not in self._setup.choice.settings:
                self._adapt("context", window - reply, f"The model's context holds {window:,} tokens.")
        if needed > self._setup.budget.context:
            raise UsageError(f"{work}. Give a larger --agent-arg context.")

    def _screen_tokens(self) -> int:
        return screen_tokens(self._env.mode, self._setup.picture if self._setup.sees_images else None)

    def _reply_room(self, window: int) -> int:
        given = self._setup.client.chosen.get("max_tokens")
        return min(window // 2, given if isinstance(given, int) else window // 8)

    async def _send(self, messages: list[Message | Reply], *, tools: bool = True) -> Reply:
        setup, briefing = self._setup, self._briefing()
        client = setup.client
        client = replace(client, options=client.options.model_copy(update={"retries": min(client.options.retries, 2)}))
        if client.endpoint.api == "chat":
            # A small model may never stop by itself.
            client = replace(client, chosen={"max_tokens": _LONGEST_REPLY} | client.chosen)
        parameters = setup.parameters(briefing) if tools else ModelRequestParameters()
        wire = Wire(setup, self._env)
        async with client.endpoint.connect() as model:
            response = await ask(model, client, wire.messages(messages, briefing), parameters, self._meter)
        return wire.reply(response, briefing)

    async def _refusal_of(self, messages: list[Message | Reply], *, tools: bool = True) -> Rejected | None:
        try:
            await self._send(messages, tools=tools)
        except Rejected as refusal:
            return refusal
        return None

    def _pictures(self, count: int) -> Content:
        """One is as large as a screen. The rest are small, and cost little."""
        return [blank_png((56, 56) if number else self._setup.picture) for number in range(count)]

    def _exchange(self, images: int) -> list[Message | Reply]:
        """The middle of an episode. A vendor's calls cannot be made up, since they come with signed thinking."""
        request = f"{_ASK} Take any one action." if self._setup.dialect else f"{_ASK} Call the tool {self._tool}."
        if self._setup.dialect:
            return [Message([*self._pictures(images), request])]
        if self._setup.client.endpoint.api != "chat":
            # The last image comes with the answer to its call.
            return [Message([*self._pictures(max(images - 1, min(images, 1))), request])]
        call = Call("", [], id="tryout001")
        made = Reply(calls=[call], original=ModelResponse([ToolCallPart(self._tool, {}, "tryout001")]))
        return [Message([_ASK]), made, Message(self._pictures(images), [Answer(call, "Done.")], request)]

    async def _find_the_cause(self, refusal: Rejected) -> None:
        """Adds one need at a time, until the first that is refused. Returns once something has been adapted."""
        setup, plain = self._setup, list[Message | Reply]([Message([_ASK])])
        one_image = min(1, self._most_images())
        if found := await self._refusal_of(plain, tools=False):
            raise found
        if found := await self._refusal_of(plain):
            if setup.native:
                return self._adapt("computer", "functions", "The model refuses its vendor's computer tool.")
            if isinstance(found, Overflow):
                raise UsageError(f"The model's context is too small to hold even the tools. {found}")
            raise UsageError(f"The server refuses a request that has tools. {_OTHER_WAY} {found}")
        if one_image and (found := await self._refusal_of([Message([_ASK, *self._pictures(1)])])):
            if isinstance(found, Overflow):
                raise UsageError(f"The model's context is too small to hold even one screen. {found}")
            advice = "A text model can work in api mode, or in dom mode with --agent-arg images=false."
            raise UsageError(f"The server refuses an image. {advice} {found}")
        if found := await self._refusal_of(self._exchange(one_image)):
            if setup.options.alternate:
                raise UsageError(f"The server refuses a tool's result. {_OTHER_WAY} {found}")
            return self._adapt("alternate", True, "The server refuses a user's message straight after a tool's.")
        taken, refused = one_image, self._most_images() + 1
        while refused - taken > 1:
            count = (taken + refused) // 2
            if await self._refusal_of(self._exchange(count)):
                refused = count
            else:
                taken = count
        if taken == self._most_images():
            raise refusal
        return self._adapt("max_images", taken, f"The server refuses a request with more than {taken} images.")

    def _most_images(self) -> int:
        """That any request of an episode could hold."""
        if not self._setup.sees_images:
            return 0
        budget = self._setup.budget
        room = budget.context - self._briefing().count_tokens()
        return min(budget.max_images, room // tokens.of_picture(self._setup.picture))

    async def _answer_its_call(self, asked: list[Message | Reply], reply: Reply) -> None:
        answers = [Answer(call, "Done.") for call in reply.calls]
        content = ["Actions left: 1.", *self._pictures(min(1, self._most_images()))]
        await self._send([*asked, reply, Message(content, answers, f"{_ASK} Reply with the word OK.")])

    async def _check_that_it_sees_the_tools(self) -> None:
        """A chat template with no place for tools drops them without a word. Only the count of tokens shows it."""
        size = tokens.of_json(self._functions)
        bare = await self._send([Message([_ASK])], tools=False)
        with_tools = await self._send([Message([_ASK])])
        if with_tools.input_tokens - bare.input_tokens > size / 10:
            return
        longer = await self._send([Message([f"{_ASK} " * 20])], tools=False)
        if longer.input_tokens > bare.input_tokens:
            raise UsageError(
                "The server does not show the model its tools, since the model's chat template has no place for them. "
                "Add --agent-arg dialect=json, or the dialect that the model was trained in."
            )

    def _wrote_an_action(self, reply: Reply) -> bool:
        dialect = self._setup.dialect
        read = dialect.make(self._env.space.extent).parse if dialect else packing.calls_in
        try:
            return bool(read(packing.without_thinking(reply.text)))
        except ValueError:
            return False
        except AgentFailed as failure:
            raise UsageError(f"The dialect failed on the reply {reply.text[:200]!r}: {failure.__cause__!r}") from None

    async def run(self) -> TriedOut:
        if self._setup.dialect:
            self._setup.dialect.check(self._env.mode, self._env.space.extent, self._functions)
        await check_settings(self._setup.client, self._setup.parameters(self._briefing()))
        await self._fit_the_context()
        reply = None
        while reply is None:
            try:
                reply = await self._send(self._exchange(self._most_images()))
            except Rejected as refusal:
                await self._find_the_cause(refusal)
        is_chat = self._setup.client.endpoint.api == "chat"
        if reply.calls and not reply.trouble and not is_chat and self._most_images() != 1:
            await self._answer_its_call(self._exchange(self._most_images()), reply)
        if not reply.calls and not self._wrote_an_action(reply):
            if is_chat and not self._setup.dialect:
                await self._check_that_it_sees_the_tools()
            if reply.trouble != "output_limit":
                self._remarks.append("In a first small request the model was asked to act, and did not.")
        return TriedOut(self._meter.spent or Spend(), self._setup.choice, self._remarks)


async def try_out(setup: Setup, env: Env, roles: list[Role]) -> TriedOut:
    try:
        return await _TryOut(setup, env, roles).run()
    except EnvironmentFault as fault:
        raise UsageError(f"A first small request did not work. {fault}") from None
