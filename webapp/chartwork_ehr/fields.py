"""Field types that forms and tools share, so that both accept and refuse the same input."""

import re
import unicodedata
from datetime import date, datetime, time
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from chartwork_ehr.clock import IST, month_end
from chartwork_ehr.words import MONTHS

_YEARS = range(1900, 2101)
WRITTEN_DATE = re.compile(rf"\b(\d{{1,2}})[ -]({'|'.join(MONTHS)})[a-z]*[ -](\d{{4}})\b", re.I | re.A)
"""Matches a date as screens show it, such as 10 Aug 1992. Its groups are the day, month and year."""


def _plain(text: str) -> str:
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]", text):
        raise ValueError("Remove the control characters.")
    return text.replace("\r\n", "\n")


def _one_line(text: str) -> str:
    return " ".join(_plain(text).split())


def _name(text: str) -> str:
    if not any(unicodedata.category(letter).startswith("L") for letter in text):
        raise ValueError("Enter a name.")
    return text


def _check_year(year: int) -> None:
    if year not in _YEARS:
        raise ValueError(f"The year must be from {_YEARS[0]} to {_YEARS[-1]}.")


def _day(value: object) -> date:
    day = value
    if isinstance(value, str):
        try:
            if match := re.fullmatch(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{4})", value.strip()):
                day = date(int(match[3]), int(match[2]), int(match[1]))
            elif match := WRITTEN_DATE.fullmatch(value.strip()):
                day = date(int(match[3]), MONTHS.index(match[2].title()) + 1, int(match[1]))
            elif re.fullmatch(r"\d{4}-\d\d-\d\d", value.strip()):
                day = date.fromisoformat(value.strip())
        except ValueError:
            raise ValueError(f"There is no such date as {value.strip()}. Use DD/MM/YYYY.") from None
    if not isinstance(day, date):
        raise ValueError("Enter a date as DD/MM/YYYY or YYYY-MM-DD.")
    _check_year(day.year)
    return day


def with_iso_dates(text: str) -> str:
    def rewritten(match: re.Match[str]) -> str:
        try:
            return _day(match[0]).isoformat()
        except ValueError:
            return match[0]

    return re.sub(r"\b\d{1,2}/\d{1,2}/\d{4}\b", rewritten, WRITTEN_DATE.sub(rewritten, text))


def _expiry(value: object) -> date:
    if isinstance(value, str) and (match := re.fullmatch(r"(\d{1,2})[/.-](\d{4})", value.strip())):
        return month_end(_day(f"1/{match[1]}/{match[2]}"))
    return _day(value)


def _clock(value: object) -> object:
    match = (
        re.fullmatch(r"([01]?[0-9]|2[0-3])[:.]([0-5][0-9])(:00)?", value.strip()) if isinstance(value, str) else None
    )
    if not match and not isinstance(value, time):
        raise ValueError("Enter a time as HH:MM, on the 24-hour clock.")
    return time(int(match[1]), int(match[2])) if match else value


def _batch_number(text: str) -> str:
    if not re.fullmatch("[A-Z0-9/-]+", number := text.upper().replace(" ", "")):
        raise ValueError("A batch number has only letters, digits, hyphens and slashes.")
    return number


def _in_india(moment: datetime) -> datetime:
    _check_year(moment.year)
    return moment.astimezone(IST) if moment.tzinfo else moment.replace(tzinfo=IST)


def mobile_number(text: str) -> str | None:
    match = re.fullmatch(r"(?:\+?91|0)?([6-9][0-9]{9})", re.sub(r"[\s()-]", "", text))
    return match[1] if match else None


def _mobile(text: str) -> str:
    if number := mobile_number(text):
        return number
    raise ValueError("Enter a 10-digit mobile number that starts with 6, 7, 8 or 9.")


def _pin(text: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{5}", code := text.replace(" ", "")):
        raise ValueError("Enter a 6-digit PIN code.")
    return code


def _digits_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Enter a number.")
    return value


Id = Annotated[str, StringConstraints(min_length=1, max_length=64)]
Line = Annotated[str, StringConstraints(min_length=1, max_length=200), AfterValidator(_one_line)]
Name = Annotated[Line, AfterValidator(_name)]
Search = Annotated[str, StringConstraints(max_length=100), BeforeValidator(_digits_as_text), AfterValidator(_one_line)]
Prose = Annotated[
    str,
    StringConstraints(min_length=1, max_length=10_000),
    AfterValidator(_plain),
    Field(json_schema_extra={"format": "multiline"}),
]
Day = Annotated[date, BeforeValidator(_day)]
Expiry = Annotated[date, BeforeValidator(_expiry), Field(description="MM/YYYY, or a date")]
Clock = Annotated[time, BeforeValidator(_clock), Field(description="HH:MM")]
BatchNumber = Annotated[str, StringConstraints(min_length=1, max_length=24), AfterValidator(_batch_number)]
Moment = Annotated[datetime, AfterValidator(_in_india)]
Mobile = Annotated[str, StringConstraints(max_length=20), BeforeValidator(_digits_as_text), AfterValidator(_mobile)]
Pin = Annotated[str, StringConstraints(max_length=10), BeforeValidator(_digits_as_text), AfterValidator(_pin)]
Count = Annotated[int, Field(ge=1, le=9999), BeforeValidator(_not_boolean)]
Whole = Annotated[int, Field(ge=0, le=99_999), BeforeValidator(_not_boolean)]
Amount = Annotated[float, Field(ge=0, le=1e7), BeforeValidator(_not_boolean)]
