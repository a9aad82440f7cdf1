"""Dates and times in the clinic's own zone."""

from chartwork_ehr.clock import ADULT_AGE, add_months, age, at, month_end
from chartwork_ehr.generate.chronicle import minutes
from chartwork_ehr.generate.history import working_day
from chartwork_ehr.generate.past_billing import last_working_day

__all__ = [
    "ADULT_AGE",
    "add_months",
    "age",
    "at",
    "last_working_day",
    "minutes",
    "month_end",
    "working_day",
]
