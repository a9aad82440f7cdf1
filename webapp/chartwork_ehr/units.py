"""The UCUM units that the clinic uses, and conversion between those of one dimension."""

from typing import NamedTuple


class Unit(NamedTuple):
    printed: str
    dimension: str
    size: float


UNITS = {
    "kg": Unit("kg", "mass", 1e3),
    "g": Unit("g", "mass", 1),
    "mg": Unit("mg", "mass", 1e-3),
    "ug": Unit("mcg", "mass", 1e-6),
    "g/dL": Unit("g/dL", "mass concentration", 10),
    "g/L": Unit("g/L", "mass concentration", 1),
    "mg/dL": Unit("mg/dL", "mass concentration", 1e-2),
    "mg/L": Unit("mg/L", "mass concentration", 1e-3),
    "/uL": Unit("/cumm", "count concentration", 1),
    "10*3/uL": Unit("thousand/cumm", "count concentration", 1e3),
    "10*5/uL": Unit("lakh/cumm", "count concentration", 1e5),
    "mmol/L": Unit("mmol/L", "molar concentration", 1),
    "m[IU]/L": Unit("mIU/L", "hormone concentration", 1),
    "U/L": Unit("U/L", "enzyme activity", 1),
    "%": Unit("%", "fraction", 1),
    "fL": Unit("fL", "volume", 1),
    "mm/h": Unit("mm/h", "sedimentation", 1),
    "{INR}": Unit("ratio", "ratio", 1),
    "mL/min/{1.73_m2}": Unit("mL/min/1.73 m²", "filtration", 1),
    "ng/mL": Unit("ng/mL", "mass concentration", 1e-6),
    "ng/dL": Unit("ng/dL", "mass concentration", 1e-8),
    "mg/g": Unit("mg/g", "mass ratio", 1),
    "[IU]/L": Unit("IU/L", "antibody concentration", 1),
    "[IU]/mL": Unit("IU/mL", "antibody concentration", 1e3),
    "U/mL": Unit("U/mL", "antibody titre", 1),
    "pg/mL": Unit("pg/mL", "mass concentration", 1e-9),
    "cm": Unit("cm", "length", 1),
    "Cel": Unit("°C", "temperature", 1),
    "mm[Hg]": Unit("mmHg", "pressure", 1),
    "/min": Unit("/min", "rate", 1),
}
_CODES = {unit.printed: code for code, unit in UNITS.items()} | {"µg": "ug"}


def ucum(unit: str) -> str:
    """The UCUM code of a unit that is given by its code or as it is printed."""
    return _CODES.get(unit, unit)


def printed(unit: str) -> str:
    """A unit as screens show it, from its UCUM code. One that is not known is given back."""
    return UNITS[unit].printed if unit in UNITS else unit


def convert(value: float, unit: str, to: str) -> float | None:
    """The same amount in another unit, or None where the two measure different things."""
    unit, to = ucum(unit), ucum(to)
    if unit == to:
        return value
    if unit not in UNITS or to not in UNITS or UNITS[unit].dimension != UNITS[to].dimension:
        return None
    return float(f"{value * UNITS[unit].size / UNITS[to].size:.12g}")
