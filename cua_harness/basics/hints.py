"""Type hints as text that is the same in every version of Python."""

import inspect
from typing import Annotated, Any, ForwardRef, Literal, get_args, get_origin

from pydantic import BaseModel


def written(hint: Any, models: list[type[BaseModel]] | None = None) -> str:
    """As it is written in Python, with aliases spelt out. The models that it names are added to `models`."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return written(parts[0], models)
    if origin is Literal:
        return " | ".join(map(repr, parts))
    if origin:
        inner = [written(part, models) for part in parts]
        return " | ".join(inner) if origin.__name__.startswith("Union") else f"{origin.__name__}[{', '.join(inner)}]"
    if isinstance(hint, list):
        return f"[{', '.join(written(part, models) for part in hint)}]"
    if isinstance(hint, str | ForwardRef):
        return hint if isinstance(hint, str) else hint.__forward_arg__
    if models is not None and inspect.isclass(hint) and issubclass(hint, BaseModel) and hint not in models:
        models.append(hint)
    return {None: "None", type(None): "None", ...: "..."}.get(hint) or str(hint.__name__)
