"""How a person gets to each screen, and on which screen each command is offered."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from chartwork_ehr.listing import Listing
from chartwork_ehr.operations import Command, Operation, Query
from chartwork_ehr.roles import Role
from chartwork_ehr.storage.transaction import Transaction
from chartwork_ehr.tools import OPERATIONS
from chartwork_ehr.web.sitemap import SCREENS, tabs
from cua_harness.authoring.desk.routes.table import Routes

TYPED = ("text", "day", "start")
"""The fields of a query that are keyed in, where the others are set by following links."""
_LINKED = ("doctor", "branch", "status", "show", "folder")
_ROUTES: Routes = {
    kind: route
    for found in iter_modules(__path__)
    for kind, route in getattr(import_module(f"{__name__}.{found.name}"), "ROUTES", {}).items()
}


def _route(tx: Transaction, operation: Operation[Any]) -> Query[Any] | None:
    route = next((_ROUTES[kind] for kind in type(operation).__mro__ if kind in _ROUTES), None)
    return route(tx, operation) if route else None


def previous(tx: Transaction, role: Role, query: Query[Any]) -> Query[Any] | None:
    """The screen from which one step leads to this one, or None if the menu does."""
    if isinstance(query, Listing) and query.page != 1:
        return query.model_copy(update={"page": query.page - 1})
    for field in ("sort", *TYPED, *_LINKED):
        info = type(query).model_fields.get(field)
        if info and not info.is_required() and getattr(query, field) != info.default:
            return query.model_copy(update={field: info.default})
    if before := _route(tx, query):
        return before
    first = OPERATIONS[tabs(role, SCREENS[query.tool_name()].menu)[0]]()
    return first if isinstance(first, Query) and first != query else None


def offered_on(tx: Transaction, command: Command) -> Query[Any]:
    if screen := _route(tx, command):
        return screen
    raise LookupError(f"No route says which screen offers {command.tool_name()}.")
