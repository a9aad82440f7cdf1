"""Prints the tokens that each role's tools take in each mode, and the usual sizes that a forecast rests on."""

from statistics import fmean

from chartwork_ehr.roles import EVERYONE
from chartwork_ehr.tools import tools_for
from cua_harness import Env
from cua_harness.agents.chat import tokens
from cua_harness.agents.functions import functions_for
from cua_harness.agents.scripted import reference
from cua_harness.episode.prompt import write_prompt_for_functions
from cua_harness.protocol.modes import MODES


def print_tools():
    print("| Role |", " | ".join(MODES), "|")
    for role in EVERYONE:
        lists = [functions_for(Env(mode), tools_for(role)) for mode in MODES]
        print(f"| {role} |", " | ".join(f"{tokens.of_json(one):,} ({len(one)})" for one in lists), "|")


def print_usual_sizes():
    """Of the references: the first task of every workflow by tools, and of every sixth by the page's text."""
    prompts, results, pages = [], [], []
    with Env("api") as api, Env("dom", screenshots=False) as dom:
        tasks = {task.workflow.id: id for id, task in reversed(api.pack.tasks.items())}.values()
        for number, task in enumerate(sorted(tasks)):
            api.reset(task)
            prompts.append(tokens.of_text(write_prompt_for_functions(api.episode, "api")))
            reference(api)
            results += [tokens.of_json(step.result) for step in api.episode.steps[1:]]
            if number % 6 == 0:
                dom.reset(task)
                reference(dom)
                pages += map(tokens.of_text, dom.episode.shown.pages.values())
    for name, sizes in {"prompt": prompts, "result": results, "page": pages}.items():
        print(f"{name}: mean {fmean(sizes):,.0f}, largest {max(sizes):,}, of {len(sizes):,}")


if __name__ == "__main__":
    print_tools()
    print_usual_sizes()
