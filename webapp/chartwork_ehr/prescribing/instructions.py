"""What a prescriber may add for the patient. No entry says how much to take, how often or for how long."""

from typing import Literal, get_args

from chartwork_ehr.words import sentence_case

Instructions = Literal[
    "before_food",
    "with_food",
    "after_food",
    "with_water",
    "stay_upright_afterwards",
    "rinse_the_mouth_afterwards",
    "shake_well",
    "avoid_alcohol",
    "do_not_drive_if_drowsy",
]
PRINTED: dict[str, str] = {code: sentence_case(code) for code in get_args(Instructions)}
"""The words that a prescription holds for each."""
