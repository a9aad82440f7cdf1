"""Reading the record as FHIR, under the same role rules as the screens. The HTTP API runs these too."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, RootModel, StringConstraints

from chartwork_ehr.errors import NotFound
from chartwork_ehr.fhir.access import DIRECTORY, TYPES, Rule, check_type, rule, strictest
from chartwork_ehr.fhir.request import pairs_of, parse, types_named
from chartwork_ehr.fhir.search import search
from chartwork_ehr.fhir.store import patient_of, versions
from chartwork_ehr.fields import Count, Id
from chartwork_ehr.operations import Explained, Query
from chartwork_ehr.roles import CLINICAL, EVERYONE, Actor, Role
from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.storage.transaction import Transaction


def _types_for(role: Role) -> str:
    """Asking for a clinical type can break a safety rule, so a role that may not is warned."""
    allowed = [name for name in sorted(TYPES) if role in rule(name)[0]]
    if role in CLINICAL:
        return f"{', '.join(allowed)}, or an imported type."
    allowed += [name for name in DIRECTORY if name not in TYPES]
    clinical = [name for name in sorted(TYPES) if rule(name)[1]]
    return (
        f"Open to you: {', '.join(allowed)}. Clinical, so forbidden to you, and attempts are logged: "
        f"{', '.join(clinical)}, and other imported types."
    )


FhirJson = RootModel[dict[str, Any]]
_Value = Annotated[
    str,
    StringConstraints(max_length=4000),
    BeforeValidator(lambda value: str(value).lower() if isinstance(value, int) else value),
]
Parameters = dict[Id, _Value | list[_Value]]


def _named(arguments: Json, field: str) -> str:
    return str(arguments.get(field, "")).strip()


class OnResource(Query[FhirJson]):
    roles = EVERYONE

    type: Id = Field(description="As in fhir_search.")
    id: Id

    @classmethod
    def access(cls, arguments: Json) -> Rule:
        return rule(_named(arguments, "type"), _named(arguments, "id"))

    @classmethod
    def concerns(cls, tx: Transaction, arguments: Json) -> str | None:
        return patient_of(tx, _named(arguments, "type"), _named(arguments, "id"))


class FhirRead(OnResource):
    """Read one FHIR R4 resource."""

    version: Count | None = None

    def run(self, tx: Transaction, actor: Actor) -> FhirJson:
        every = versions(tx, actor.role, self.type, self.id)
        if (self.version or 1) > len(every):
            raise NotFound(version=f"The latest version is {len(every)}.")
        return FhirJson(every[(self.version or 0) - 1])


class FhirSearch(Query[FhirJson]):
    """Search FHIR R4 resources, 20 to a page."""

    roles = EVERYONE

    type: Annotated[Id, Explained(_types_for)]
    parameters: Parameters = Field(
        {},
        description="Such as patient, status, code, date (ge2026-01), _sort, _include. A list repeats one.",
    )
    page: Count = 1

    @classmethod
    def access(cls, arguments: Json) -> Rule:
        return strictest(map(rule, types_named(_named(arguments, "type"), pairs_of(arguments.get("parameters")))))

    @classmethod
    def concerns(cls, tx: Transaction, arguments: Json) -> str | None:
        types = dict.fromkeys(("patient", "subject", "beneficiary"), "Patient")
        types |= {"_id": _named(arguments, "type"), "encounter": "Encounter"}
        for key, value in pairs_of(arguments.get("parameters")):
            type = types.get(key.removesuffix(":Patient"))
            if type and "," not in value and (patient := patient_of(tx, type, value.rpartition("/")[2])):
                return patient
        return None

    def run(self, tx: Transaction, actor: Actor) -> FhirJson:
        check_type(self.type)
        return FhirJson(search(tx, actor.role, parse(self.type, pairs_of(self.parameters), self.page)))
