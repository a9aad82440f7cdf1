from chartwork_ehr.storage.transaction import Transaction
from chartwork_ehr.wards import commands
from chartwork_ehr.wards.queries import GetAdmission, GetBedBoard, ListAdmissions
from chartwork_ehr.wards.records import Admission
from cua_harness.authoring.desk.routes.table import Routes

_ON_THE_BOARD = (
    commands.RequestAdmission,
    commands.OnAdmission,
    commands.SetBedState,
    commands.AddWard,
    commands.AddBed,
)


def _listed_on(tx: Transaction, it: GetAdmission) -> GetBedBoard | ListAdmissions:
    ended = tx.get(Admission, it.admission).status in ("discharged", "cancelled")
    return ListAdmissions(show="ended") if ended else GetBedBoard()


ROUTES: Routes = {
    GetAdmission: _listed_on,
    commands.ByDoctor: lambda tx, it: GetAdmission(admission=it.admission),
    **dict.fromkeys(_ON_THE_BOARD, lambda tx, it: GetBedBoard()),
}
