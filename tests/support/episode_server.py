"""An episode server for tests, in this process or in one of its own, with a client that holds the owner's token."""

from contextlib import ExitStack, contextmanager

import httpx2

from chartwork_ehr.web.server import Server
from cua_harness.integrations.remote.http import create_app
from cua_harness.integrations.remote.keeping import keeping
from cua_harness.integrations.remote.leases import Leases
from support.common import started

FINISH = {"type": "finish", "outcome": "done"}


def client(url, token="secret"):
    return httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False)


def stranger():
    """It has a cookie jar and follows redirects, and has no token."""
    return httpx2.Client(timeout=120, trust_env=False, follow_redirects=True)


@contextmanager
def serving(places=4, lease=600, *, out=None, pack=None, public_url=None, around=lambda app: app):
    """`around` wraps the application, as a proxy would. The client has the server's `leases`."""
    with ExitStack() as stack:
        keeper = stack.enter_context(keeping(out, "mine", pack)) if out else None
        leases = Leases(places, lease)
        stack.callback(leases.close)
        server = stack.enter_context(Server(around(create_app("secret", leases, pack, public_url, keeper))))
        owner = stack.enter_context(client(server.url))
        owner.leases = leases
        yield owner


@contextmanager
def serving_apart(*options, **popen):
    """`chartwork episodes` itself. The client has its `process`."""
    with started("episodes", "--port", 0, "--token", "secret", *options, **popen) as process:
        said = process.stdout.readline()
        assert said.startswith("Serving episodes at"), said + process.stdout.read()
        with client(said.split()[-1]) as owner:
            owner.process = process
            yield owner


def start(owner, task, seed=0, mode="api", **more):
    reply = owner.post("/episodes", json={"task": task, "seed": seed, "mode": mode} | more)
    assert reply.status_code == 201, reply.text
    return reply.json()


def grade(owner, episode):
    return owner.post(f"/episodes/{episode['id']}/grade").raise_for_status().json()


def env_of(owner, episode):
    """Of a server in this process."""
    with owner.leases.using(episode["id"]) as hosted:
        return hosted.env
