"""Scenario time. Nothing in the record reads the host's clock, time zone or locale."""

from calendar import monthrange
from datetime import date, datetime, time, timedelta, timezone

# India has kept one offset since 1945, so the host's time zone database is not needed.
IST = timezone(timedelta(hours=5, minutes=30))
TICK = timedelta(seconds=15)
ADULT_AGE = 18
"""Anyone younger needs a guardian."""


def at(day: date, clock: time) -> datetime:
    """That day and time of day, in the clinic's zone."""
    return datetime.combine(day, clock, IST)


def age(born: date, on: date) -> int:
    """In whole years, on that date."""
    return on.year - born.year - ((on.month, on.day) < (born.month, born.day))


def add_months(day: date, months: int) -> date:
    """The same day so many months later or earlier, or the last day of a month that is too short."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def month_end(day: date) -> date:
    """The last day of that month."""
    return day.replace(day=monthrange(day.year, day.month)[1])
