"""Runs in BrowserGym's own environment, where Chartwork is not installed. test_browsergym.py starts it.

It reads the plays as JSON, takes each step as a BrowserGym action, and prints how each play went.
"""

import json
import sys
from importlib.util import find_spec
from urllib.parse import urlsplit

import chartwork_browsergym
import gymnasium
from playwright.sync_api import BrowserType

assert find_spec("cua_harness") is None
given = json.load(sys.stdin)
launch = BrowserType.launch
# Its chat window is a second browser, which takes no launch options.
BrowserType.launch = lambda self, **options: launch(self, **options, executable_path=given["browser"])


def as_action(page, seen, home, name, selector, *arguments):
    """With the id that BrowserGym gave the element, which must be in the tree that an agent reads."""
    if name == "goto":
        return f"goto({page.url!r})"
    if selector is None:
        return f"{name}({', '.join(map(repr, arguments))})"
    bid = page.locator(selector.replace('="/', f'="{home}/')).first.get_attribute("bid")
    assert bid in {node.get("browsergym_id") for node in seen["axtree_object"]["nodes"]}, selector
    return f"{name}({', '.join(map(repr, [bid, *arguments]))})"


def play(task, seed, steps):
    env = gymnasium.make(f"browsergym/chartwork.{task}", pre_observation_delay=0, timeout=60_000)
    try:
        seen, _ = env.reset(seed=seed)
        home, rewards, ended, info = urlsplit(seen["url"]).path.partition("/login")[0], [], False, {"task_info": {}}
        for step in steps:
            assert not ended
            seen, reward, ended, _, info = env.step(as_action(env.unwrapped.page, seen, home, *step))
            assert not seen["last_action_error"], seen["last_action_error"]
            rewards.append(reward)
        chat = [one["message"] for one in seen["chat_messages"]]
        return {"goal": seen["goal"], "chat": chat, "rewards": rewards, "ended": ended} | info["task_info"]
    finally:
        env.close()


ids = chartwork_browsergym.register(given["server"], given["token"])
print(json.dumps({"ids": ids, "plays": [play(*one) for one in given["plays"]]}))
