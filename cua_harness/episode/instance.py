"""All that is needed to play a Case, with no generator."""

from dataclasses import dataclass, field

from chartwork_ehr.generate.clinic import open_state
from chartwork_ehr.storage.database import Database
from chartwork_grader.case import Case


@dataclass
class TaskInstance:
    case: Case
    base_image: bytes = field(repr=False)
    _image: bytes | None = field(default=None, repr=False, init=False)

    def database(self) -> Database:
        """A private copy of the starting state."""
        return Database.from_image(self._image) if self._image else open_state(self.base_image, self.case.rows)

    def keep_start(self) -> None:
        """Makes further copies cheaper, for a Case that is about to be played many times."""
        with self.database() as database:
            self._image = database.image()
