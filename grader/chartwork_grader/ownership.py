"""Which item of a Case each write belongs to, so that a mistake in one piece of work fails no other."""

import re

from chartwork_grader.case import Case
from chartwork_grader.differences import Difference
from chartwork_grader.values import texts_in


class Ownership:
    """A write belongs to the item that holds its record, or else its patient, or else anything that it names.

    An item also holds what the agent added for it, such as a newly registered patient. A message about someone
    who is not on file can name them only in its text, so that is looked at last.
    """

    def __init__(self, case: Case, differences: list[Difference]) -> None:
        self._holders = {key: name for name, item in case.items.items() for key in item.holds}
        self._item_of_check = {check: name for name, item in case.items.items() for check in item.checks}
        self._workflows = {name: item.task.rpartition(".")[0] for name, item in case.items.items()}
        for one in differences if case.items else []:
            names = [one.id, one.after.get("patient"), *texts_in(one.after)]
            if item := self.holder_of(*names) or self.holder_of(*self._mentioned_in(one)):
                self._holders[one.id] = item

    def _mentioned_in(self, write: Difference) -> list[str]:
        if write.kind != "Communication":
            return []
        text = write.after["text"].casefold()
        found = [key for key in self._holders if key.casefold() in text]
        return [key for key in found if re.search(rf"\b{re.escape(key.casefold())}\b", text)]

    def holder_of(self, *keys: str | None) -> str | None:
        """The item that holds the first of those that any holds."""
        return next((self._holders[key] for key in keys if key in self._holders), None)

    def is_anothers(self, check: str, write: Difference) -> bool:
        """Whether the check is one item's and the write another's."""
        item = self._item_of_check.get(check)
        return item is not None and self._holders.get(write.id, item) != item

    def claimable(self, suiting: dict[str, list[Difference]], allowances: set[str]) -> dict[str, list[Difference]]:
        """Of the writes that suit each check, those that it may claim.

        A check may take another item's write only if it requires it, as a sweep of the whole branch does. Even then
        it may not if the write suits a check of its own item's, or if the two items are of one workflow.
        """
        wanted_at_home = {one for name in suiting for one in suiting[name] if not self.is_anothers(name, one)}

        def may_claim(check: str, write: Difference) -> bool:
            if not self.is_anothers(check, write):
                return True
            if check in allowances or write in wanted_at_home:
                return False
            return self._workflows[self._item_of_check[check]] != self._workflows[self._holders[write.id]]

        return {name: [one for one in writes if may_claim(name, one)] for name, writes in suiting.items()}

    def is_in_scope(self, check: str, write: Difference) -> bool:
        """Whether a write that no check claims can be held against this one. A check of no item's covers all."""
        item = self._item_of_check.get(check)
        return item is None or self._holders.get(write.id) == item
