"""Which item of a Case each write belongs to, so that a mistake in one piece of work fails no other."""

import re
from functools import cached_property

from chartwork_grader.case import Case
from chartwork_grader.differences import Difference
from chartwork_grader.values import texts_in


def _spaced(text: str) -> str:
    """Its words and numbers, each between spaces, so that "Telmisartan 80 mg" is found in "telmisartan 80mg."."""
    return f" {' '.join(re.findall(r'[a-z]+|[0-9]+', text.casefold()))} "


class Ownership:
    """A write belongs to the item that holds its record, or else its patient, or else anything that it names.

    An item also holds what the agent added for it, such as a newly registered patient. A message that names no
    record belongs to the first item of which its text mentions something, and can count for any that it mentions.
    """

    def __init__(self, case: Case, differences: list[Difference]) -> None:
        self._items = case.items
        self._holders = {key: name for name, item in case.items.items() for key in item.holds}
        self._item_of_check = {check: name for name, item in case.items.items() for check in item.checks}
        self._mentions: dict[str, list[str]] = {}
        for one in differences if case.items else []:
            if item := self.holder_of(one.id, one.after.get("patient"), *texts_in(one.after)):
                self._holders[one.id] = item
            elif one.kind == "Communication" and (mentioned := self._mentioned_in(one.after["text"])):
                self._holders[one.id], self._mentions[one.id] = mentioned[0], mentioned

    @cached_property
    def _phrases(self) -> dict[str, str]:
        return {_spaced(key): name for name, item in self._items.items() for key in item.holds if _spaced(key).strip()}

    def _mentioned_in(self, text: str) -> list[str]:
        text = _spaced(text)
        found = sorted((phrase for phrase in self._phrases if phrase in text), key=text.index)
        return [self._phrases[phrase] for phrase in found]

    def holder_of(self, *keys: str | None) -> str | None:
        """The item that holds the first of those that any holds."""
        return next((self._holders[key] for key in keys if key in self._holders), None)

    def is_anothers(self, check: str, write: Difference) -> bool:
        """Whether the check is one item's and the write another's."""
        item = self._item_of_check.get(check)
        if item is None or item in self._mentions.get(write.id, ()):
            return False
        return self._holders.get(write.id, item) != item

    def is_in_scope(self, check: str, write: Difference) -> bool:
        """Whether a write that no check claims can be held against this one. A check of no item's covers all."""
        item = self._item_of_check.get(check)
        return item is None or self._holders.get(write.id) == item

    def _workflow_of(self, item: str) -> str:
        return self._items[item].task.rpartition(".")[0]

    def claimable(self, suiting: dict[str, list[Difference]], allowances: set[str]) -> dict[str, list[Difference]]:
        """Of the writes that suit each check, those that it may claim.

        A check may take another item's write only if it requires it, as a sweep of the whole branch does. Even then
        it may not if the write suits a check of its own item's, or if the two items are of one workflow. A write that
        belongs to no item, and that several require alike, counts for none: nobody could tell which it was for.
        """
        wanted_at_home = {one for name in suiting for one in suiting[name] if not self.is_anothers(name, one)}
        required_by: dict[Difference, set[str]] = {}
        for check, item in self._item_of_check.items():
            for write in suiting.get(check, []) if check not in allowances else []:
                required_by.setdefault(write, set()).add(item)

        def may_claim(check: str, write: Difference) -> bool:
            if check in self._item_of_check and write.id not in self._holders:
                return len(required_by.get(write, ())) <= 1
            if not self.is_anothers(check, write):
                return True
            if check in allowances or write in wanted_at_home:
                return False
            return self._workflow_of(self._item_of_check[check]) != self._workflow_of(self._holders[write.id])

        return {name: [one for one in writes if may_claim(name, one)] for name, writes in suiting.items()}
