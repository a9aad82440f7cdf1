"""Where and when an episode starts."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass
class Moment:
    branch: str
    now: datetime

    @property
    def today(self) -> date:
        return self.now.date()
