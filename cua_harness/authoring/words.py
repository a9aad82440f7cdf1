"""Values as the clinic writes them, and names as people spell them."""

from chartwork_ehr.billing.money import paise, rupees
from chartwork_ehr.fields import WRITTEN_DATE
from chartwork_ehr.generate.names import respell
from chartwork_ehr.registration.sounds import name_words, sound
from chartwork_ehr.words import MONTHS, WEEKDAYS, long_date, sentence_case, show

__all__ = [
    "MONTHS",
    "WEEKDAYS",
    "WRITTEN_DATE",
    "long_date",
    "name_words",
    "paise",
    "respell",
    "rupees",
    "sentence_case",
    "show",
    "sound",
]
