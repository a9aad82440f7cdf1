from chartwork_ehr.listing import PAGE_SIZE
from chartwork_ehr.quality.commands import FlagEntry, OnFlag
from chartwork_ehr.quality.entries import SECTIONS, charted, entries_of, sort_of
from chartwork_ehr.quality.queries import ListEntries, ListFlags
from chartwork_ehr.registration.queries import GetPatient
from chartwork_ehr.storage.transaction import Transaction
from cua_harness.authoring.desk.routes.table import Routes


def _page_with_entry(tx: Transaction, it: FlagEntry) -> ListEntries:
    entry = charted(tx, it.entry())
    section = SECTIONS[sort_of(entry)]
    place = entries_of(tx, entry.patient, section).index(entry)
    return ListEntries(patient=entry.patient, show=section, page=place // PAGE_SIZE + 1)


ROUTES: Routes = {
    ListEntries: lambda tx, it: GetPatient(patient=it.patient),
    FlagEntry: _page_with_entry,
    OnFlag: lambda tx, it: ListFlags(),
}
