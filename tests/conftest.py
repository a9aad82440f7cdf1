import os
import signal
from functools import lru_cache, partial

import pytest

from chartwork_grader import bases
from cua_harness import Env
from cua_harness.basics.gc_tuning import collect_seldom
from cua_harness.browser.host import Host
from support.common import Bench
from support.model_runs import play_against

collect_seldom()
# Hundreds of run folders store the same few base clinics.
bases.compressed = lru_cache(8)(bases.compressed)
# A shell starts a background job with Ctrl-C ignored, which the processes that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def api():
    with Env("api") as env:
        yield env


@pytest.fixture
def dom():
    """Without screenshots, which would take most of its time."""
    with Env("dom", screenshots=False) as env:
        yield env


@pytest.fixture
def pixels():
    with Env("screenshot") as env:
        yield env


@pytest.fixture
def clinic():
    """A generated clinic that can be worked as any role, by tools or over HTTP."""
    bench = Bench()
    yield bench
    bench.database.close()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def play(out, monkeypatch, tmp_path):
    """Runs a model against a stand-in, with no real key in reach."""
    keys = ("ANTHROPIC_", "OPENAI_", "GOOGLE_", "GEMINI_")
    monkeypatch.setattr(os, "environ", {name: value for name, value in os.environ.items() if not name.startswith(keys)})
    monkeypatch.chdir(tmp_path)
    # Each run would otherwise close the browser that the tests share.
    monkeypatch.setattr(Host, "recycle", lambda _: None)
    return partial(play_against, out)
