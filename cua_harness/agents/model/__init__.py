"""A vendor's model as an agent, through pydantic-ai."""

import asyncio
from functools import partial

from chartwork_grader.protocol import Entrant
from cua_harness.agents.base import Agent, AgentChoice, Appetite
from cua_harness.agents.chat.conversation import Conversation
from cua_harness.agents.meter import Meter
from cua_harness.agents.model.asking import OutOfTime, Overflow, ask
from cua_harness.agents.model.prices import likely_cost
from cua_harness.agents.model.setup import Setup
from cua_harness.agents.model.try_out import try_out
from cua_harness.agents.model.wire import Wire
from cua_harness.env import Env

CONCURRENCY = 8


async def _play(setup: Setup, env: Env, meter: Meter) -> None:
    approve = setup.options.confirmations == "approve"
    dialect = setup.dialect.make(env.space.extent) if setup.dialect else None
    conversation = Conversation(env, setup.budget, dialect=dialect, images=setup.options.images, approve=approve)
    wire = Wire(setup, env)
    async with setup.client.endpoint.connect(approve=approve) as model:
        while not env.observation.done:
            if limit := meter.reached():
                env.cut_short(limit)
                return
            briefing = conversation.briefing
            messages = wire.messages(conversation.messages, briefing)
            try:
                response = await ask(model, setup.client, messages, setup.parameters(briefing), meter)
            except OutOfTime:
                env.cut_short("time_limit")
            except Overflow:
                conversation.overflowed()
            else:
                conversation.take(wire.reply(response, briefing))


def load(choice: AgentChoice, env: Env) -> Agent:
    setup = Setup.of(choice, env)
    return Agent(
        Entrant(agent=choice.name, scripted=False, settings=setup.recorded),
        play=lambda env, attempt, meter: asyncio.run(_play(setup, env, meter)),
        try_out=lambda roles: asyncio.run(try_out(setup, env, roles)),
        concurrency=CONCURRENCY,
        appetite=Appetite(setup.budget, setup.sees_images, partial(likely_cost, client=setup.client)),
    )
