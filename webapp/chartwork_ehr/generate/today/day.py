"""One day at the clinic, put together from its parts."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import time

from chartwork_ehr.clock import at
from chartwork_ehr.generate.base import Base
from chartwork_ehr.generate.charts import Charts
from chartwork_ehr.generate.chronicle import Chronicle, minutes
from chartwork_ehr.generate.profiles import SERIALS
from chartwork_ehr.generate.staffing import BRANCHES, Staff
from chartwork_ehr.generate.today.books import DayBooks
from chartwork_ehr.generate.today.diary import Diary
from chartwork_ehr.generate.today.hiring import Hiring
from chartwork_ehr.generate.today.moment import Moment
from chartwork_ehr.generate.today.people import People
from chartwork_ehr.generate.today.queue import Queue, Room
from chartwork_ehr.generate.today.reservations import Reservations
from chartwork_ehr.generate.today.stock import Stock
from chartwork_ehr.storage.records import Settings, make_id


class Day:
    def __init__(self, seed: str, base: Base, room: Room) -> None:
        self.staff = Staff.model_validate(dict(base.cast.staff))
        self.chronicle = chronicle = Chronicle(make_id("clinic", seed), self.staff, base.cast.profiles)
        random = chronicle.draw("day")
        branch = random.choice(list(BRANCHES))
        now = at(base.cast.today, time(11)) + minutes(random.randint(0, 45))
        self.moment = Moment(branch, now)
        chronicle.keep(
            Settings(id="clinic", starts_at=now, salt=make_id(chronicle.salt, "ids"), last_uhid=SERIALS.stop)
        )

        self.reservations = Reservations()
        self.charts = Charts(chronicle)
        self.people = People(chronicle, random, base.cast.today)
        self.hiring = Hiring(chronicle, self.people.names, self.reservations)
        self.queue = Queue(chronicle, self.moment, self.people.background, room)
        self.diary = Diary(chronicle, self.moment, self.reservations)
        self.stock = Stock(chronicle, self.moment, self.reservations)
        self.books = DayBooks(chronicle, self.moment, base)
        self.shared: dict[str, object] = {}
        self.items: dict[str, str] = {}
        """The workflow of each item that has been staged, by the item's name."""

        unqueued = self.people.background[len(self.queue.patients()) :]
        adults = [id for id in unqueued if self.people.is_adult(id)]
        children = [id for id in unqueued if not self.people.is_adult(id)]
        self.diary.plan(adults, children)

    def take_patient(self, patient: str) -> None:
        """The background gives up its token and its bookings for them."""
        self.people.take(patient)
        self.diary.forget(patient)
        for place in self.queue.places:
            if place.patient == patient:
                place.patient = self.people.spare()

    @contextmanager
    def holding(self, holder: str | None) -> Iterator[None]:
        """What is reserved or written within is that holder's, unless another had it first."""
        written_before = len(self.chronicle.written)
        with self.reservations.held_by(holder):
            yield
            for id in self.chronicle.written[written_before:]:
                self.reservations.take(id)
