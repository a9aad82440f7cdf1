from datetime import timedelta

from chartwork_ehr.outside.files import Bundle, Entry
from chartwork_ehr.outside.importing import import_entries
from chartwork_ehr.outside.queries import GetReconciliation
from chartwork_ehr.providers.queries import GetCredentials, GetPanel
from support.common import ADULT


def work_provider(shift):
    do, (doctor, other, _) = shift.do, shift.doctors
    shift.as_role("reception")
    patient = do("register_patient", **ADULT)

    desk = shift.as_role("admin")
    cover = {"doctor": doctor, "category": "indemnity_insurance", "valid_until": desk.today + timedelta(days=20)}
    do("withdraw_credential", credential=do("record_credential", **cover, number="PI-1000"), reason="Mistyped")
    do("record_credential", **cover, number="PI-1001")
    assert [one.status for one in desk.read(GetCredentials(doctor=doctor)).credentials] == ["cancelled", "expiring"]
    place = do("add_to_panel", doctor=doctor, patient=patient)
    do("remove_from_panel", place=place, reason="Moving away")
    do("add_to_panel", doctor=doctor, patient=patient)
    do("move_to_panel", place=place, doctor=other)
    assert [one.id for one in desk.read(GetPanel(doctor=other)).places.rows] == [place]

    asthma = {"resourceType": "Condition", "code": {"text": "Asthma"}, "subject": {"reference": f"Patient/{patient}"}}
    import_entries(shift.env.episode.database, [Entry("letter.json", asthma, Bundle())])
    desk = shift.as_role("doctor")
    (item,) = desk.read(GetReconciliation(patient=patient)).entries.rows
    do("decide_outside_item", item=item.id, decision="rejected", remark="Outgrown")
    assert desk.read(GetReconciliation(patient=patient)).awaiting == 0
