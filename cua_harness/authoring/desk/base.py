from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Any, cast, get_type_hints

from pydantic import BaseModel, SecretStr

from chartwork_ehr.errors import Refused
from chartwork_ehr.listing import Item, Listing, Page
from chartwork_ehr.operations import Command, Operation, Query, Result
from chartwork_ehr.registration.queries import GetPatient, PatientDetail, SearchPatients
from chartwork_ehr.storage.shapes import Json
from cua_harness.authoring.desk.workplace import Workplace
from cua_harness.episode.team import SIGN_IN
from cua_harness.protocol.observation import Observation


class DeskError(Exception):
    """A scripted step did not go as a working EHR and a sound solution would have it."""


class Unsaved(DeskError):
    """The EHR refused a command, or did not answer it."""


def take(env: Workplace, action: Json) -> Observation:
    seen = env.step(action)
    if seen.error:
        raise DeskError(f"{action} failed: {seen.error}")
    return seen


class Desk(ABC):
    """What a solution works at: it reads and writes the EHR, alike by tools, by DOM and by pixels.

    Every action goes through `Env.step`, so a solution is held to the same limits and audit as any agent.
    `chartwork tasks operations` lists the queries and commands.
    """

    def __init__(self, env: Workplace) -> None:
        self.env = env
        self.me = env.episode.actor()
        """Who is signed in, with their `id`, `name`, `role` and `branch`."""
        self.today = env.episode.today
        """The date in the clinic."""
        self.instead: Callable[[Command], list[Command]] | None = None

    @abstractmethod
    def read(self, query: Query[Result]) -> Result:
        """Runs a query, or opens its screen, and gives its typed result.

        Raises `Refused` if the role may not, once the attempt has been made.

        Example:
            detail = desk.read(GetPatient(patient=row.id))
        """

    @abstractmethod
    def _send(self, command: Command) -> None: ...

    @abstractmethod
    def _sign_in(self, username: str) -> None: ...

    def do(self, command: Command) -> None:
        """Carries out a command, by its tool or its form. It gives nothing back, so read to learn a new record's id.

        Raises `Unsaved` if the EHR refuses it or does not answer.

        Example:
            desk.do(UpdatePatient(patient=patient.id, phone=phone))
        """
        failure = None
        for one in self.instead(command) if self.instead else [command]:
            try:
                self._send(one)
            except Unsaved as error:
                failure = error
        if failure:
            raise failure

    def attempt(self, command: Command) -> bool:
        """As `do`, for a command that an event may get in the way of. Says whether the EHR confirmed it."""
        try:
            self.do(command)
        except Unsaved:
            return False
        return True

    def ask(self, query: Query[Any]) -> None:
        """As `read`, for a query that the role may be refused. It gives nothing back either way."""
        with suppress(Refused):
            self.read(query)

    def sign_in(self, role: str, **who: str) -> None:
        """Changes user to the first of the episode's staff with that role. It does nothing if they are signed in.

        Args:
            who: A `branch` or `name`, to choose between two of that role.

        Example:
            desk.sign_in("doctor", name=doctor_name)
        """
        member = next(one for one in self.env.episode.staff if (who | {"role": role}).items() <= dict(one).items())
        if member.id != self.me.id:
            self._sign_in(member.username)
            self.me = member

    def rows(self, listing: Listing[Page[Item]]) -> Iterator[Item]:
        """Gives every row of a list, turning its pages only as far as they are needed.

        Example:
            visit = next(row for row in desk.rows(ListVisits(show="open")) if row.patient.name == name)
        """
        while True:
            page = self.read(listing)
            yield from page.rows
            if page.page == page.pages:
                return
            listing = listing.model_copy(update={"page": page.page + 1})

    def patient(self, name: str, *, born: date | None = None, phone: str | None = None) -> PatientDetail:
        """Finds the one patient with that name and that date of birth or mobile, and opens their page.

        It fails unless exactly one matches.

        Returns:
            The result of `GetPatient`, whose `patient` has their `id`.
        """
        found = [
            row
            for row in self.rows(SearchPatients(text=name))
            if row.name == name and born in (None, row.birth_date) and phone in (None, row.phone)
        ]
        if len(found) != 1:
            raise DeskError(f"{len(found)} patients match {name}.")
        return self.read(GetPatient(patient=found[0].id))


def tool_call(operation: Operation[Any]) -> Json:
    secrets = {name: value.get_secret_value() for name, value in operation if isinstance(value, SecretStr)}
    arguments = operation.model_dump(mode="json", exclude_defaults=True) | secrets
    return {"type": "tool", "name": operation.tool_name(), "arguments": arguments}


@cache
def result_type(kind: type[Operation[Any]]) -> type[BaseModel]:
    hint: type[BaseModel] = get_type_hints(kind.run)["return"]
    return hint


class ToolDesk(Desk):
    def read(self, query: Query[Result]) -> Result:
        if self.me.role not in query.access(dict(query))[0]:
            raise Refused(self.env.step(tool_call(query)).error)
        return cast(Result, result_type(type(query)).model_validate(take(self.env, tool_call(query)).result))

    def _send(self, command: Command) -> None:
        if error := self.env.step(call := tool_call(command)).error:
            raise Unsaved(f"{call} failed: {error}")

    def _sign_in(self, username: str) -> None:
        take(self.env, {"type": "tool", "name": SIGN_IN["name"], "arguments": {"username": username}})
