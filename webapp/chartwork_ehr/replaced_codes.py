"""Codes that stored records and Cases may hold, and the right ones that the EHR now uses in their place."""

from typing import Annotated

from pydantic import AfterValidator

REPLACED_CODES = {
    "57698-3": "24331-1",  # The lipid panel with a measured LDL. Ours has a calculated one.
    "T56.8": "T43.5",  # Lithium as a metal. As a medicine, it is among the psychotropic drugs.
}


def current_code(code: str) -> str:
    return REPLACED_CODES.get(code, code)


CurrentCode = Annotated[str, AfterValidator(current_code)]
