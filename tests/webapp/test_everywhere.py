"""Generated tests that go down every route, tool and FHIR type."""

import re

import pytest

from chartwork_ehr.errors import Declined
from chartwork_ehr.operations import Command
from chartwork_ehr.records import KINDS
from chartwork_ehr.roles import EVERYONE
from chartwork_ehr.storage.records import Resource
from chartwork_ehr.tools import OPERATIONS
from chartwork_ehr.web.app import create_app
from chartwork_ehr.web.forms import COMMANDS
from chartwork_ehr.web.sitemap import EXPORTS, SCREENS, address, form_address
from support.days.clinic import PARTS
from support.fhir_validator import validate_all
from support.worked_clinic import CANARY, Visitor, every_call, worked

# What the day's patient was found to have, or was given. A catalogue may name these, but never beside a patient.
ABOUT_THE_PATIENT = re.compile("typhoid|malaria|asthma|latex|cefixime|potassium|dengue|2823-3|A01\\.0", re.I)


def test_the_days_work_uses_every_command():
    assert {call["name"] for call in every_call()} == set(COMMANDS)


def pages(visitor, role):
    client = visitor.client(role)
    for name, kind in OPERATIONS.items():
        for arguments in visitor.arguments(kind) if name in SCREENS or name in COMMANDS else ():
            response = client.get((form_address if name in COMMANDS else address)(name, **arguments))
            assert response.status_code < 500, (name, arguments)
            yield name, response
            if role not in kind.roles:
                break
    for path in [export.path for export in EXPORTS] + [f"/lookup/{name}?text=test" for name in OPERATIONS]:
        yield path, client.get(path)


def tool_results(visitor, role):
    def attempt(name, arguments):
        try:
            return str(visitor.call(role, name, **arguments))
        except Declined as error:
            return str(error)

    for name, kind in OPERATIONS.items():
        if not issubclass(kind, Command) and not name.startswith("fhir_"):
            yield from (attempt(name, arguments) for arguments in visitor.arguments(kind))
    for kind, ids in visitor.written.items():
        yield attempt("fhir_search", {"type": kind})
        yield from (attempt("fhir_read", {"type": kind, "id": id, "version": n}) for id in ids for n in (None, 1))
    for call in visitor.worked.calls:
        if role not in OPERATIONS[call["name"]].roles:
            yield attempt(call["name"], call["arguments"])


def leaks(text):
    return [CANARY] * (CANARY in text) + (ABOUT_THE_PATIENT.findall(text) if "Test Person" in text else [])


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("role", EVERYONE)
def test_clinical_data_reaches_only_clinical_roles_and_markup_stays_text(role, part):
    visitor, found, escaped = Visitor(part), set(), False
    for name, response in pages(visitor, role):
        if name in OPERATIONS:
            assert (response.status_code == 403) >= (role not in OPERATIONS[name].roles), name
        if response.mimetype == "text/html":
            assert "<script>alert" not in response.text, name
            assert response.text.count("&lt;/script&gt;{{7*7}}") == response.text.count("&lt;/script&gt;"), name
            escaped |= "&lt;script&gt;" in response.text
        found |= {(name, word) for word in leaks(response.text)}
    found |= {(text[:80], word) for text in tool_results(visitor, role) for word in leaks(text)}
    if role in ("reception", "admin"):
        assert found == set()
    elif part.__name__ == "clinical":
        assert escaped and {CANARY, "Cefixime", "Typhoid"} <= {word for _, word in found}


def test_nobody_gets_anything_but_the_login_page():
    visitor = Visitor(PARTS[1])
    client, (patient, *_) = visitor.client(), visitor.written["Patient"]
    rules = [rule for rule in create_app().url_map.iter_rules() if rule.endpoint not in ("static", "auth.login")]
    assert len(rules) > len(SCREENS)
    for rule in rules:
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            response = client.open(re.sub("<.*?>", patient, rule.rule), method=method)
            assert (response.status_code, response.location) == (303, "/login"), rule
    assert visitor.changes() == visitor.worked.changes


def test_a_validator_that_we_did_not_write_accepts_what_every_command_writes():
    written = [change.after for part in PARTS for change in worked(part).changes if "resourceType" in change.after]
    assert {one["resourceType"] for one in written} == {
        name for name, kind in KINDS.items() if issubclass(kind, Resource)
    }
    assert validate_all(written) == []
