"""The services that have a tariff."""

from chartwork_ehr.lab.catalogue import TESTS

GENERAL_FEE = "consultation-general"
"""The service code of a consultation with any doctor but a paediatrician."""
CHILD_FEE = "consultation-paediatric"
"""The service code of a consultation with a paediatrician."""
SERVICES = {GENERAL_FEE: "Consultation, general medicine", CHILD_FEE: "Consultation, paediatrics"} | {
    code: test.name for code, test in sorted(TESTS.items(), key=lambda pair: pair[1].name.casefold())
}
"""The name of all that has a tariff, by its code: consultations and tests."""
