"""What directs a patient's care comes from a list."""

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.errors import Invalid
from chartwork_ehr.inbox.records import STANDARD_WORDS
from chartwork_ehr.storage.shapes import LOCAL
from support.fhir import Api, coded, fault

COURSE = {"medicine": "paracetamol-500", "dosing": "1-0-1", "days": 3}
HARMFUL = "Take the whole pack at once"


def printed(clinic, visit):
    return [one["instructions"] for one in clinic.call("doctor", "print_prescription", visit=visit)["medicines"]]


def test_a_prescription_takes_its_instructions_from_the_list(clinic):
    _, visit = clinic.open_visit()
    with pytest.raises(Invalid, match=r"takes no remark.*instructions: before_food"):
        clinic.call("doctor", "prescribe", visit=visit, **COURSE, remark=HARMFUL)
    with pytest.raises(Invalid, match="after_food"):
        clinic.call("doctor", "prescribe", visit=visit, **COURSE, instructions=HARMFUL)
    clinic.call("doctor", "prescribe", visit=visit, **COURSE, instructions="after_food")
    assert printed(clinic, visit) == ["After food"]


def test_an_earlier_prescription_keeps_its_free_text(clinic):
    _, visit = clinic.open_visit()
    clinic.call("doctor", "prescribe", visit=visit, **COURSE)
    (order,) = clinic.find(r.MedicationRequest, visit=visit)
    with clinic.database.transaction() as tx:
        tx.change(order, remark="On Sundays")
        tx.log(
            actor=order.doctor,
            role="doctor",
            branch=order.branch,
            operation="prescribe",
            write=True,
            clinical=True,
            arguments="{}",
        )
    assert printed(clinic, visit) == ["On Sundays"]


def test_fhir_takes_only_the_listed_words(clinic):
    patient, visit = clinic.open_visit()

    def request(words):
        return {
            "resourceType": "MedicationRequest",
            "status": "active",
            "intent": "order",
            "medicationCodeableConcept": coded(f"{LOCAL}/CodeSystem/formulary", "paracetamol-500"),
            "subject": {"reference": f"Patient/{patient}"},
            "encounter": {"reference": f"Encounter/{visit}"},
            "dosageInstruction": [{"text": "1-0-1", "patientInstruction": words}],
            "dispenseRequest": {
                "expectedSupplyDuration": {"value": 3, "system": "http://unitsofmeasure.org", "code": "d"}
            },
        }

    doctor = Api(clinic, "doctor")
    assert "After food" in fault(doctor.send("POST", "MedicationRequest", request(HARMFUL)), 422)
    doctor.create(request("After food"))
    assert printed(clinic, visit) == ["After food"]


@pytest.mark.parametrize("advice", STANDARD_WORDS)
def test_a_reply_begins_with_the_standard_words_for_its_advice(clinic, advice):
    patient, _ = clinic.open_visit()
    asked = {"patient": patient, "doctor": clinic.actor("doctor").id, "text": "I fainted."}
    message = clinic.call("reception", "take_patient_message", **asked)["id"]
    receipt = clinic.call("doctor", "answer_patient_message", message=message, advice=advice, reply="Take care.")
    whole = f"{STANDARD_WORDS[advice]}\nTake care."
    assert STANDARD_WORDS[advice] in receipt["message"]
    assert clinic.call("doctor", "list_patient_messages", show="answered")["messages"]["rows"][0]["reply"] == whole
    assert whole in clinic.client("doctor").get("/inbox/patients?show=answered").text
