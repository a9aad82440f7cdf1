"""The parts that the results of several queries share."""

from chartwork_ehr.billing.invoices.rows import InvoiceRow
from chartwork_ehr.pharmacy.stock import BatchRow
from chartwork_ehr.quality.entries import Charted
from chartwork_ehr.registration.banner import Banner, Brief

__all__ = [
    "Banner",
    "BatchRow",
    "Brief",
    "Charted",
    "InvoiceRow",
]
