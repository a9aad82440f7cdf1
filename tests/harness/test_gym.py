import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from cua_harness import UsageError
from cua_harness.gym import ChartworkEnv
from cua_harness.packs.splits import seeds_of
from cua_harness.protocol.modes import MODES
from support.common import ROOT, recorded

ID = "cua_harness.gym:Chartwork-v0"
TASK = "front_office.check_in.booked_here"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", ["api", "dom"])
def test_it_passes_gymnasiums_own_checker(mode):
    with gymnasium.make(ID, mode=mode) as env:
        check_env(env.unwrapped, skip_render_check=mode == "api")


def test_finishing_terminates_and_a_limit_truncates():
    actions = recorded(TASK, "api", 4)[0]
    with gymnasium.make(ID, mode="api", max_actions=len(actions)) as env:
        seen, info = env.reset(options={"task": TASK, "seed": 4})
        assert seen["instruction"] in info["prompt"] and set(info) == {"prompt", "tools"}
        outcomes = [env.step(action)[1:4] for action in [*actions, actions[-1]]]
        assert outcomes == [(0, False, False)] * (len(actions) - 1) + [(1, True, False), (0, True, False)]
        env.reset(options={"task": TASK, "seed": 4})
        *_, (_, reward, terminated, truncated, info) = [env.step(action) for action in [*actions[:-1], "junk"]]
        assert (reward, terminated, truncated, info["verdict"].ended) == (0, False, True, "action_limit")


def test_vector_environments_draw_from_their_split():
    envs = gymnasium.make_vec(ID, 3, mode="api", split="holdout")
    envs.reset(seed=1)
    info = envs.step(['{"type": "finish", "outcome": "done"}'] * 3)[4]
    envs.close()
    assert len(set(info["seed"])) == 3 and all(int(seed) in seeds_of("holdout") for seed in info["seed"])


def test_an_exported_file_gives_its_own_cases_of_the_split():
    file = ROOT / "tests/released/export-1/tasks.jsonl.gz"
    with ChartworkEnv("api", pack=file) as env:
        env.reset(seed=1)
        case = env.chartwork.episode.case
        assert case.seed in env.chartwork.pack.task(case.task).seeds
    with pytest.raises(UsageError, match="no case in the dev split"):
        ChartworkEnv("api", split="dev", pack=file)


@pytest.mark.parametrize("screenshots", [True, False])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"viewport": (640, 480), "coordinates": "0-999", "max_actions": 2, "reward": "progress"},
        {"viewport": (800, 600), "coordinates": (300, 400), "max_actions": 5000, "keep_screenshots": True},
    ],
)
def test_every_observation_is_in_the_space(mode, screenshots, more):
    more = more | {"sign_in": "reward" in more and mode in ("screenshot", "dom")}
    with gymnasium.make(ID, mode=mode, screenshots=screenshots, tasks=TASK, **more) as env:
        seen = [env.reset(seed=1)[0]]
        actions = [{"type": "zoom", "region": [0, 0, 100, 20]}, env.action_space.sample(), "junk"]
        seen += [env.step(action)[0] for action in actions]
        assert all(one in env.observation_space for one in seen)
        assert ("screenshot" in seen[0]) == (screenshots and mode != "api")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"mode": "dom", "screenshots": False, "render_mode": "rgb_array"}, "nothing to render"),
        ({"mode": "api", "render_mode": "rgb_array"}, "nothing to render"),
        ({"render_mode": "ansi"}, "rgb_array"),
        ({"screenshot": False}, "Did you mean screenshots?"),
        ({"max_actions": 2.5}, "whole number"),
        ({"max_actions": "9"}, "whole number"),
        ({"max_actions": 2**63}, "whole number below"),
        ({"max_actions": 0}, "at least 1"),
    ],
)
def test_arguments_that_cannot_work_are_refused_plainly(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        ChartworkEnv(**arguments)
