"""What lies under an external episode's `ehr_url`: the pages of its EHR, and nothing else."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from chartwork_ehr.web.app import MAX_BODY
from cua_harness.basics.errors import EnvironmentFault
from cua_harness.integrations.remote.errors import Conflict, Gone
from cua_harness.integrations.remote.external import ExternalEnv
from cua_harness.integrations.remote.leases import Leases

PREFIX = "/ehr"
_OVER = "This episode is over, so its EHR is closed."


def _refusal(status: int, message: str) -> Response:
    return Response(message, status, {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})


class Gateway:
    """A WSGI application to mount at PREFIX. Its paths are /SECRET and /SECRET/PAGE."""

    def __init__(self, leases: Leases, public_path: str) -> None:
        """`public_path` is what a proxy in front takes off the start of each path."""
        self._leases = leases
        self._public_path = public_path

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        secret, slash, page = environ["PATH_INFO"].removeprefix("/").partition("/")
        within = {"SCRIPT_NAME": f"{self._public_path}{PREFIX}/{secret}", "PATH_INFO": slash + page}
        try:
            response = self._answer(secret, Request(environ | within, populate_request=False))
        except Gone as error:
            response = _refusal(404, str(error))
        except Conflict:
            response = _refusal(409, _OVER)
        except EnvironmentFault:
            response = _refusal(503, "The clinic's system has failed, and the episode cannot go on.")
        except RequestEntityTooLarge:
            response = _refusal(413, f"A form can hold at most {MAX_BODY // 1024} KB.")
        except HTTPException as error:
            response = _refusal(error.code or 400, error.name)
        return response(environ, start_response)

    def _answer(self, secret: str, request: Request) -> Response:
        if request.method not in ("GET", "POST"):
            refusal = _refusal(405, "The EHR takes GET and POST.")
            refusal.allow = ["GET", "POST"]
            return refusal
        # The body is read before the episode is taken, so that a slow sender holds up nobody. One byte more than the
        # limit is let in, since a chunked body is cut off without a word.
        request.max_content_length = MAX_BODY + 1
        if len(request.get_data()) > MAX_BODY:
            raise RequestEntityTooLarge
        with self._leases.using(self._leases.id_for_ehr(secret)) as hosted, hosted.playing() as env:
            assert isinstance(env, ExternalEnv)
            return _refusal(409, _OVER) if env.observation.done else env.visit(request)
