"""Episodes over HTTP. The token's holder starts and grades them; an agent holds only its own episode's address."""

import hmac
import time
from base64 import b64encode
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, request, send_file
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from chartwork_ehr.dispatch import explain
from chartwork_ehr.storage.shapes import Json
from chartwork_grader.grading import Reward
from cua_harness.agents.base import AgentChoice
from cua_harness.basics.errors import ActionError, EnvironmentFault, UsageError
from cua_harness.env import Env
from cua_harness.integrations.remote import gateway
from cua_harness.integrations.remote.errors import Conflict, Full, Gone, KeyReused
from cua_harness.integrations.remote.external import ExternalEnv
from cua_harness.integrations.remote.hosted import Hosted
from cua_harness.integrations.remote.keeping import Keeper
from cua_harness.integrations.remote.leases import Leases
from cua_harness.integrations.remote.replies import Replies
from cua_harness.packs.loading import load_tasks
from cua_harness.protocol import actions
from cua_harness.protocol.coordinates import parse_coordinates
from cua_harness.protocol.observation import Observation
from cua_harness.runner.plan import Plan

Body = TypeVar("Body", bound=BaseModel)
_STATUS = {
    UsageError: 400,
    ActionError: 400,
    Gone: 404,
    Conflict: 409,
    KeyReused: 422,
    Full: 429,
    EnvironmentFault: 503,
}
_LONGEST_KEY = 255
_OWNERS_REPLIES_KEPT = 256
_BROWSERGYM_TASK = Path(__file__).with_name("chartwork_browsergym.py")


class _Start(BaseModel, extra="forbid", strict=True):
    task: str
    seed: int = 0
    mode: str = "screenshot"
    coordinates: str = "pixels"
    sign_in: bool = False
    reward: Reward = "pass"
    max_actions: int | None = None


class _From(BaseModel, extra="forbid", strict=True):
    snapshot: str


def _json_body() -> Any:
    if len(body := request.get_data()) > actions.MAX_BYTES:
        abort(413)
    try:
        return actions.as_json(body.decode())
    except UnicodeDecodeError:
        abort(400, "The body is not UTF-8.")


def _body(kind: type[Body], given: Any) -> Body:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        abort(400, str(explain(error)) if isinstance(given, dict) else "The body must be a JSON object.")


def _shown(seen: Observation) -> Json:
    return asdict(seen) | {"screenshot": seen.screenshot and b64encode(seen.screenshot).decode(), "done": seen.done}


def _problem(status: int, error: Exception) -> Response:
    message = error.description if isinstance(error, HTTPException) else str(error)
    response = jsonify(error=f"A body can be at most {actions.MAX_BYTES:,} bytes." if status == 413 else message)
    response.status_code = status
    response.headers.update({429: {"Retry-After": "5"}, 401: {"WWW-Authenticate": "Bearer"}}.get(status, {}))
    return response


def _once(replies: Replies, work: Callable[[], Json]) -> Json:
    """Carries out the request, unless it is a retry under the same Idempotency-Key."""
    key = request.headers.get("Idempotency-Key")
    if key is not None and not 0 < len(key) <= _LONGEST_KEY:
        abort(400, f"An Idempotency-Key has 1 to {_LONGEST_KEY} characters.")
    return replies.once(key, f"{request.path}\n".encode() + request.get_data(), work)


def _env_for(wish: _Start, pack: Path | None, *, keep_screenshots: bool) -> Env:
    if wish.mode == "external" and wish.coordinates != "pixels":
        raise UsageError("Coordinates do not apply to external mode, in which the agent has its own browser.")
    kind = ExternalEnv if wish.mode == "external" else Env
    options = wish.model_dump(include={"mode", "sign_in", "reward", "max_actions"})
    coordinates = parse_coordinates(wish.coordinates)
    return kind(**options, pack=pack, coordinates=coordinates, keep_screenshots=keep_screenshots)


def create_app(
    token: str, leases: Leases, pack: Path | None = None, public_url: str | None = None, keeper: Keeper | None = None
) -> Flask:
    """With a `keeper`, the episodes are stored in its run folder."""
    app = Flask(__name__, static_folder=None)
    # A chunked body is cut off here without a word, so one byte more is let in to show that it was.
    app.config["MAX_CONTENT_LENGTH"] = actions.MAX_BYTES + 1
    app.json.sort_keys = False  # type: ignore[attr-defined]
    ehr = gateway.Gateway(leases, urlsplit(public_url or "").path.rstrip("/"))
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {gateway.PREFIX: ehr})  # type: ignore[method-assign]
    tasks = load_tasks(pack).tasks
    owners_replies = Replies(_OWNERS_REPLIES_KEPT)
    for kind, status in _STATUS.items():
        app.register_error_handler(kind, partial(_problem, status))
    app.register_error_handler(HTTPException, lambda error: _problem(error.code, error))

    def addresses(hosted: Hosted) -> Json:
        root = (public_url or request.url_root).rstrip("/")
        found = {"agent_url": f"{root}/agent/{hosted.secret}"}
        if hosted.ehr_secret:
            found["ehr_url"] = f"{root}{gateway.PREFIX}/{hosted.ehr_secret}"
        return found

    def opened(hosted: Hosted) -> Json:
        return {"id": hosted.id} | addresses(hosted) | {"observation": _shown(hosted.env.observation)}

    def refuse_snapshots_in_a_run() -> None:
        if keeper:
            raise Conflict("A server with --out has no snapshots, since going back would undo an agent's mistakes.")

    @app.before_request
    def authorise() -> None:
        if request.path.startswith("/agent/"):
            return
        if request.url_rule is None and "Authorization" not in request.headers:
            abort(404, "There is nothing here. Every page of an episode's EHR is under the address that opens it.")
        given = request.headers.get("Authorization", "").encode()
        if not hmac.compare_digest(given, f"Bearer {token}".encode()):
            abort(401, "Send the server's token as Authorization: Bearer TOKEN.")

    @app.get("/tasks")
    def list_tasks() -> list[Json]:
        return [{"id": id} | task.listing() for id, task in tasks.items()]

    @app.get(f"/{_BROWSERGYM_TASK.name}")
    def browsergym_task() -> Response:
        return send_file(_BROWSERGYM_TASK, "text/x-python")

    @app.get("/episodes")
    def list_episodes() -> list[Json]:
        """It waits for no episode and renews no lease."""
        listed = []
        for hosted in leases.open_episodes():
            if hosted.about:
                seen = hosted.env.observation
                idle = round(time.monotonic() - hosted.used, 1)
                state = {"steps_left": seen.steps_left, "ended": seen.ended, "idle_seconds": idle}
                listed.append({"id": hosted.id} | hosted.about | addresses(hosted) | state)
        return listed

    def start_task(wish: _Start) -> Json:
        with leases.opening(partial(_env_for, wish, pack, keep_screenshots=keeper is not None)) as hosted:
            hosted.begin(lambda env: env.reset(wish.task, wish.seed))
            if keeper:
                plan = Plan(
                    AgentChoice(keeper.name),
                    hosted.env.mode,
                    sign_in=wish.sign_in,
                    pack=pack,
                    coordinates=hosted.env.space.coordinates,
                    max_actions=wish.max_actions,
                )
                hosted.attempt = keeper.admit(plan, hosted.env.episode)
            return opened(hosted)

    def start_branch(wish: _From) -> Json:
        refuse_snapshots_in_a_run()
        kept = leases.snapshot(wish.snapshot)
        with leases.opening(kept.make_env) as hosted:
            hosted.begin(lambda env: env.restore(kept.snapshot))
            return opened(hosted)

    @app.post("/episodes")
    def start() -> tuple[Json, int]:
        given = _json_body()
        if isinstance(given, dict) and "snapshot" in given:
            return _once(owners_replies, partial(start_branch, _body(_From, given))), 201
        return _once(owners_replies, partial(start_task, _body(_Start, given))), 201

    @app.post("/episodes/<id>/grade")
    def grade(id: str) -> Json:
        with leases.using(id) as hosted:
            return hosted.grade().model_dump(mode="json")

    @app.delete("/episodes/<id>")
    def delete(id: str) -> tuple[str, int]:
        with leases.using(id) as hosted:
            leases.drop(hosted)
        return "", 204

    @app.post("/episodes/<id>/snapshot")
    def snapshot(id: str) -> tuple[Json, int]:
        def take() -> Json:
            with leases.using(id) as hosted, hosted.playing() as env:
                return {"snapshot": leases.keep(env.snapshot(), hosted.make_env)}

        refuse_snapshots_in_a_run()
        return _once(owners_replies, take), 201

    @app.post("/episodes/<id>/restore")
    def restore(id: str) -> Json:
        def go_back() -> Json:
            kept = leases.snapshot(_body(_From, _json_body()).snapshot)
            with leases.using(id) as hosted:
                hosted.env.check_snapshot(kept.snapshot)
                leases.take_place(hosted)
                hosted.begin(lambda env: env.restore(kept.snapshot))
                return opened(hosted)

        refuse_snapshots_in_a_run()
        return _once(owners_replies, go_back)

    @app.delete("/snapshots/<id>")
    def forget(id: str) -> tuple[str, int]:
        leases.forget(id)
        return "", 204

    @app.get("/agent/<secret>")
    def observe(secret: str) -> Json:
        with leases.using(leases.id_for(secret)) as hosted, hosted.playing() as env:
            shown = _shown(env.observation) | {"prompt": env.prompt, "tools": env.tools}
            if isinstance(env, ExternalEnv):
                shown |= {"ehr_url": addresses(hosted)["ehr_url"], "brief": env.brief}
            return shown

    @app.post("/agent/<secret>")
    def act(secret: str) -> Json:
        action = _json_body()
        with leases.using(leases.id_for(secret)) as hosted:

            def step() -> Json:
                with hosted.playing() as env:
                    return _shown(env.step(action))

            return _once(hosted.replies, step)

    return app
