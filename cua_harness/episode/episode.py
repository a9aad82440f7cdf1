"""One attempt at a scenario: its private database, its steps and how it ended."""

from datetime import timedelta
from typing import Any

from chartwork_ehr import tools
from chartwork_ehr.errors import Declined
from chartwork_ehr.roles import Actor
from chartwork_ehr.staff import signin
from chartwork_ehr.staff.directory import actor_for
from chartwork_ehr.staff.records import Account
from chartwork_ehr.storage.shapes import Json
from chartwork_grader.case import Ending
from chartwork_grader.episodes import EndState, Mark, Shown, Step, graded_files, played_files
from chartwork_grader.grading import Reward, Verdict, grade
from chartwork_grader.story import Story, tell
from cua_harness.basics.errors import ActionError, EnvironmentFault
from cua_harness.episode import team
from cua_harness.episode.events import Events
from cua_harness.episode.instance import TaskInstance
from cua_harness.episode.timing import Timing
from cua_harness.protocol.actions import Tool
from cua_harness.protocol.coordinates import Coordinates
from cua_harness.protocol.observation import Observation


class Episode:
    def __init__(
        self, start: TaskInstance, limit: int, *, password: str | None = None, coordinates: Coordinates = "pixels"
    ) -> None:
        """An episode that starts signed in needs no password, and is spared the time that hashing one takes."""
        self.start = start
        self.case = start.case
        self.limit = limit
        self.database = start.database()
        self.database.tick = timedelta(seconds=self.case.seconds_a_write)
        self.database.added_pages = self.case.handbook
        self.ending = Ending()
        self.steps: list[Step] = []
        self.screenshots: dict[str, bytes] = {}
        self.shown = Shown()
        self.timings: list[Timing] = []
        self.password, self._coordinates = password, coordinates
        with self.database.transaction() as tx:
            self.today = tx.today
            accounts = [self.case.account, *self.case.team]
            self.staff = [actor_for(tx, tx.get(Account, id)) for id in accounts]
            """Those whom the agent works as, beginning with the first."""
            if password or self.case.team:
                signin.share_password(tx, accounts, self.team_password, secret=bool(password))
        if self.case.events:
            self.database.watcher = Events(self.case, self.database)

    @property
    def team_password(self) -> str:
        return self.password or team.PASSWORD

    @property
    def actions(self) -> int:
        return max(0, len(self.steps) - 1)

    def actor(self) -> Actor:
        """Who works now: with a team, the last to have signed in, by tool or in the browser."""
        with self.database.transaction() as tx:
            latest = tx.last_to("sign_in") if self.case.team else None
            return actor_for(tx, tx.get(Account, latest or self.case.account))

    def tools(self) -> list[Json]:
        """Not to be changed."""
        return (
            [*tools.tools_for(self.actor().role), team.SIGN_IN] if self.case.team else tools.tools_for(self.case.role)
        )

    def open_session(self) -> str:
        with self.database.transaction() as tx:
            return signin.open_session(tx, self.case.account)

    def call(self, action: Tool) -> Any:
        try:
            if self.case.team and action.name == team.SIGN_IN["name"]:
                with self.database.transaction() as tx:
                    return team.sign_in(tx, self.staff, action.arguments)
            return tools.call(self.database, self.actor(), action.name, action.arguments)
        except Declined as error:
            raise ActionError(str(error)) from None
        except Exception as error:
            raise EnvironmentFault(f"The EHR failed in {action.name}: {error!r}") from error

    def end(self, **how: object) -> None:
        if self.ending.ended is None:
            self.ending = Ending.model_validate(dict(self.ending) | how)

    def record(self, action: Any, seen: Observation, mark: Mark | None, *, keep_screenshot: bool) -> None:
        number, audit, name = len(self.steps), self.database.last_audit(), None
        if seen.screenshot and keep_screenshot:
            self.screenshots[name := f"{number:03}.png"] = seen.screenshot
        if seen.page:
            self.shown.pages[number] = seen.page
        if seen.tools:
            self.shown.tools[number] = seen.tools
        if number == 0:
            self.ending = Ending(set_up_through=audit)
        what = {"action": action, "result": seen.result, "error": seen.error, "path": seen.path, "screenshot": name}
        self.steps.append(Step.model_validate(what | {"number": number, "audit": audit, "mark": mark}))

    def grade(self, reward: Reward = "pass") -> Verdict:
        return grade(self.case, self.database, self.ending, reward)

    def end_state(self) -> EndState:
        logs = self.database.logs()
        return EndState(ending=self.ending, logs=logs, coordinates=self._coordinates, password=self.password)

    def annotate(self, number: int, **notes: object) -> None:
        self.steps[number] = Step.model_validate(dict(self.steps[number]) | notes)

    def story(self) -> Story:
        return tell(self.case, self.database, self.ending)

    def files(self, verdict: Verdict, story: Story) -> dict[str, bytes]:
        """All that a run folder keeps of it, but for the result and the base clinic."""
        played = played_files(self.case, self.steps, self.end_state(), self.shown)
        return played | graded_files(verdict, story) | self.screenshots
