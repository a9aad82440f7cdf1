"""Heavy libraries are optional, and asking for one that is missing says how to get it."""

import shlex
import sys
from importlib.util import find_spec

from cua_harness.basics.errors import UsageError

_MODULES = {
    "models": "pydantic_ai",
    "mcp": "mcp",
    "gym": "gymnasium",
    "ray": "ray",
    "inspect": "inspect_ai",
    "judge": "transformers",
    "otel": "opentelemetry.exporter.otlp.proto.http",
    "debug": "pytest_playwright",
}


def require(extra: str) -> None:
    parts = _MODULES[extra].split(".")
    if not all(find_spec(".".join(parts[: n + 1])) for n in range(len(parts))):
        # This interpreter's pip reads the extra from the copy that is installed, whether from a clone or a wheel.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"chartwork[{extra}]"])
        raise UsageError(f"This needs the {extra} extra. Run: {command}")
