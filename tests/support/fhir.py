"""A FHIR client for the tests, and small files as other systems write them."""

import json

from werkzeug.test import Client

from chartwork_ehr.outside.files import read
from chartwork_ehr.outside.importing import import_entries
from chartwork_ehr.staff import signin
from chartwork_ehr.web.server import application_for

LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
HL7 = "http://terminology.hl7.org/CodeSystem"


class Api:
    def __init__(self, clinic, role=None):
        self.client, self.headers = Client(application_for(clinic.database, fhir=True)), {}
        if role:
            account = clinic.actor(role).id
            with clinic.database.transaction() as tx:
                self.headers = {"Authorization": f"Bearer {signin.open_session(tx, account)}"}

    def send(self, method, path, resource=None, headers=(), **more):
        url = path if path.startswith("http://localhost/") else f"/fhir/{path}"
        return self.client.open(url, method=method, json=resource, headers=self.headers | dict(headers), **more)

    def get(self, path):
        response = self.send("GET", path)
        assert response.status_code == 200, response.text
        return response.json

    def all(self, path):
        """The matches of every page."""
        found = []
        while path:
            bundle = self.get(path)
            entries = bundle.get("entry", [])
            found += [one["resource"] for one in entries if one.get("search", {}).get("mode") != "include"]
            path = next((link["url"] for link in bundle["link"] if link["relation"] == "next"), None)
        assert len(found) == bundle["total"]
        return found

    def ids(self, path):
        return [one["id"] for one in self.all(path)]

    def create(self, resource):
        response = self.send("POST", resource["resourceType"], resource)
        assert response.status_code == 201, response.text
        return response.json

    def put(self, resource, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.send("PUT", name_of(resource), resource, headers)

    def update(self, resource, **changes):
        response = self.put(resource | changes)
        assert response.status_code == 200, response.text
        return response.json


def fault(response, status):
    assert (response.status_code, response.json["resourceType"]) == (status, "OperationOutcome"), response.text
    return response.json["issue"][0]["diagnostics"]


def name_of(resource):
    return f"{resource['resourceType']}/{resource['id']}"


def coded(system, code, display=None):
    return {"coding": [{"system": system, "code": code} | ({"display": display} if display else {})]}


def urn(number):
    return f"urn:uuid:00000000-0000-4000-8000-{number:012}"


def person(**more):
    return {
        "resourceType": "Patient",
        "id": "p1",
        "identifier": [{"system": "https://hospital.example/mrn", "value": "H-17"}],
        "name": [{"use": "official", "given": ["Zoë", "Tara"], "family": "Fernandes"}],
        "gender": "female",
        "birthDate": "1984-03-09",
        "telecom": [{"system": "phone", "value": "+91 98450 00017"}],
    } | more


def result(subject, value=7.9, when="2024-05-02T20:00:00Z", **more):
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": coded(LOINC, "4548-4", "Glycated haemoglobin"),
        "effectiveDateTime": when,
        "valueQuantity": {"value": value, "unit": "%"},
        **({"subject": {"reference": subject}} if subject else {}),
    } | more


def allergy(subject, substance, **more):
    return {
        "resourceType": "AllergyIntolerance",
        "clinicalStatus": coded(f"{HL7}/allergyintolerance-clinical", "active"),
        "code": {"text": substance},
        "patient": {"reference": subject},
    } | more


def bundle(type, *resources):
    entries = [{"fullUrl": urn(number), "resource": one} for number, one in enumerate(resources)]
    if type == "transaction":
        entries = [one | {"request": {"method": "POST", "url": one["resource"]["resourceType"]}} for one in entries]
    return {"resourceType": "Bundle", "type": type, "entry": entries}


def history():
    """One patient's record from a hospital. CANARY marks what only clinical staff may see."""
    subject = {"subject": {"reference": urn(0)}}
    return bundle(
        "transaction",
        person(),
        {"resourceType": "Organization", "name": "Lakeside Hospital"},
        {
            "resourceType": "Encounter",
            "status": "finished",
            "class": {"system": f"{HL7}/v3-ActCode", "code": "IMP"},
            "period": {"start": "2024-05-02"},
            "reasonCode": [{"text": "CANARY"}],
            "serviceProvider": {"reference": urn(1)},
            **subject,
        },
        result(urn(0), encounter={"reference": urn(2)}),
        {"resourceType": "Condition", "code": coded(SNOMED, "195967001", "Asthma"), "recordedDate": "2011", **subject},
        allergy(urn(0), "Sulfonamide"),
        {"resourceType": "Medication", "code": {"text": "Salbutamol inhaler"}},
        {
            "resourceType": "MedicationRequest",
            "status": "active",
            "intent": "order",
            "medicationReference": {"reference": urn(6)},
            "authoredOn": "2024-05",
            "dosageInstruction": [{"text": "Two puffs <b>as needed</b>"}],
            **subject,
        },
        {"resourceType": "Goal", "lifecycleStatus": "active", "description": {"text": "CANARY"}, **subject},
    )


def bring(clinic, folder, *contents):
    """Imports each as one file. Bytes are written as they are, and a list as NDJSON."""
    files = []
    for number, content in enumerate(contents):
        if not isinstance(content, bytes):
            content = "\n".join(map(json.dumps, content if isinstance(content, list) else [content])).encode()
        files.append(folder / f"file{number}.json")
        files[-1].write_bytes(content)
    return import_entries(clinic.database, read(files))
