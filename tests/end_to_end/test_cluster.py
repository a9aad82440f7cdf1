"""`--executor ray` on a two-node cluster that the test starts on loopback."""

import os
import secrets
import signal
import subprocess
import sys

import pytest

from support.common import chartwork, eventually, lines, private_pack, started
from support.spawning_agent import KINDS, left_running, write_agent

CLUSTER = """
import sys
from ray.cluster_utils import Cluster
node = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
cluster.add_node(**node)
cluster.wait_for_nodes()
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""
# It does the task right for some patients and not for others. On the cluster it waits for the test's word first.
AGENT = """
import os, pathlib, re, time
from neighbour import tool

class Agent:
    def act(self, obs):
        if folder := os.environ.get("SIGNALS"):
            import ray
            node = ray.get_runtime_context().get_node_id()
            pathlib.Path(folder, f"at-{os.getpid()}").write_text(f"{node} {__file__}")
            while not pathlib.Path(folder, "go").exists():
                time.sleep(0.05)
        name, born, phone = re.match(r"(.*), born (.*), has a new mobile: (\\d+)", obs.instruction).groups()
        if obs.steps_left == 60:
            return tool("search_patients", text=f"{name} {born}")
        if obs.steps_left == 59 and int(phone) % 2:
            return tool("update_patient", patient=obs.result["rows"][0]["id"], phone=phone)
        return {"type": "finish", "outcome": "done"}
"""
LOCAL = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# By default Ray's workers give way to every other process, and would starve beside the other tests.
LOCAL |= {"RAY_worker_niceness": "0"}
# With a token of its own, Ray writes none into the home folder.
LOCAL |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}


@pytest.fixture(scope="module")
def cluster():
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": os.environ | LOCAL}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], **options) as process:
        yield process.stdout.readline().strip()


def test_two_nodes_give_the_same_verdicts_as_one_process_also_when_a_worker_is_killed(tmp_path, cluster):
    assert cluster.startswith("127.0.0.1:")
    (tmp_path / "agent.py").write_text(AGENT)
    (tmp_path / "neighbour.py").write_text("tool = lambda name, **a: {'type': 'tool', 'name': name, 'arguments': a}")
    private_pack(tmp_path)
    command = ["run", "--agent", "agent.py:Agent", "--pack", "pack", "--mode", "api", "--attempts", 10]
    assert chartwork(*command, "--out", "alone", cwd=tmp_path).returncode == 0

    (tmp_path / ".env").write_text(f"SIGNALS={tmp_path}")
    options = {"cwd": tmp_path, "env": os.environ | LOCAL | {"RAY_ADDRESS": cluster}}
    with started(*command, "--out", "spread", "--executor", "ray", "--workers", 2, **options) as process:
        eventually(lambda: process.poll() is not None or sum(bool(f.read_text()) for f in tmp_path.glob("at-*")) == 2)
        assert process.poll() is None, process.stdout.read()
        marks = {int(file.name[3:]): file.read_text().split() for file in tmp_path.glob("at-*")}
        assert len({node for node, _ in marks.values()}) == 2
        assert not any(file.startswith(str(tmp_path)) for _, file in marks.values())
        os.kill(min(marks), signal.SIGKILL)
        (tmp_path / "go").touch()
        assert process.wait(200) == 0, process.stdout.read()

    alone, spread = lines(tmp_path / "alone"), lines(tmp_path / "spread")
    assert sum(line["reruns"] for line in spread) == 1 and {line["status"] for line in alone} == {"passed", "failed"}
    assert [line | {"seconds": 0} for line in alone] == [line | {"seconds": 0, "reruns": 0} for line in spread]
    for verdict in (tmp_path / "alone").glob("episodes/*/verdict.json"):
        assert verdict.read_text() == (tmp_path / "spread" / verdict.relative_to(tmp_path / "alone")).read_text()


@pytest.mark.parametrize("killed", ["nothing", "the worker", "the runner"])
def test_the_processes_that_an_agent_starts_on_a_node_end_with_the_run(tmp_path, cluster, killed):
    options = {"env": os.environ | LOCAL | {"RAY_ADDRESS": cluster}}
    command = ["run", "--mode", "dom", "--tasks", "*.booked_here", "--executor", "ray", "--out", tmp_path / "out"]
    with write_agent(tmp_path) as agent, started(*command, "--agent", agent, **options) as process:
        (waiting,) = eventually(lambda: list(tmp_path.glob("waiting-*")))
        assert {one.kind for one in left_running(tmp_path)} == KINDS
        if killed == "the runner":
            process.kill()
        else:
            if killed == "the worker":
                os.kill(int(waiting.name.partition("-")[2]), signal.SIGKILL)
            (tmp_path / "go").touch()
            assert process.wait(200) == 0, process.stdout.read()
        if killed == "nothing":
            assert left_running(tmp_path) == []
        eventually(lambda: not left_running(tmp_path), seconds=60)
