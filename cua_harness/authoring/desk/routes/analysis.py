from typing import Any

from chartwork_ehr.operations import Query
from chartwork_ehr.radiology.commands import FileRadiologyReport, OnImagingReport
from chartwork_ehr.radiology.queries import GetRadiologyReport, ListRadiologyReports, ListStudies
from chartwork_ehr.radiology.records import ImagingReport
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.storage.transaction import Transaction
from chartwork_ehr.trials.commands import AddTrial, OnScreening, OnTrial
from chartwork_ehr.trials.queries import GetScreening, GetTrial, ListTrials
from chartwork_ehr.trials.records import Screening
from cua_harness.authoring.desk.routes.table import Routes


def _listing(tx: Transaction, it: Any) -> Query[Any]:
    report = tx.get(ImagingReport, it.report)
    return ListRadiologyReports() if report.status == "draft" else ListStudies(patient=report.patient)


ROUTES: Routes = {
    GetRadiologyReport: _listing,
    ListStudies: lambda tx, it: GetPatient(patient=it.patient),
    FileRadiologyReport: lambda tx, it: ListStudies(patient=it.patient),
    OnImagingReport: lambda tx, it: GetRadiologyReport(report=it.report),
    **dict.fromkeys((GetTrial, AddTrial), lambda tx, it: ListTrials()),
    OnTrial: lambda tx, it: GetTrial(trial=it.trial),
    GetScreening: lambda tx, it: GetTrial(trial=tx.get(Screening, it.screening).trial),
    OnScreening: lambda tx, it: GetScreening(screening=it.screening),
}
