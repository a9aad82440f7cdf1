from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from pydantic import Field

from chartwork_ehr.errors import NotFound
from chartwork_ehr.fields import Id, Search
from chartwork_ehr.handbook.page_files import split_page
from chartwork_ehr.operations import Query, View
from chartwork_ehr.roles import EVERYONE, Actor
from chartwork_ehr.storage.transaction import Transaction


class Entry(View, frozen=True):
    page: str
    title: str
    summary: str


class HandbookPage(Entry, frozen=True):
    markdown: str


def _page(name: str, text: str) -> HandbookPage:
    title, summary, rules = split_page(text)
    return HandbookPage(page=name, title=title, summary=summary, markdown=rules)


@cache
def _built_in() -> dict[str, HandbookPage]:
    folder = files("chartwork_ehr.handbook") / "pages"
    texts = {file.name.removesuffix(".md"): file.read_text(encoding="utf-8") for file in folder.iterdir()}
    return {name: _page(name, text) for name, text in texts.items()}


def pages(added: Mapping[str, str] | None = None) -> dict[str, HandbookPage]:
    """The built-in pages and those `added`, which are Markdown by name, in the order of their titles."""
    found = _built_in() | {name: _page(name, text) for name, text in (added or {}).items()}
    return dict(sorted(found.items(), key=lambda pair: pair[1].title))


class Contents(View, frozen=True):
    pages: list[Entry]


class SearchHandbook(Query[Contents]):
    """Search the staff handbook. No text lists every page."""

    roles = EVERYONE

    text: Search = ""

    def run(self, tx: Transaction, actor: Actor) -> Contents:
        words = self.text.casefold().split()

        def score(page: HandbookPage) -> int:
            heading = f"{page.title} {page.summary}".casefold()
            return sum(2 * (word in heading) + (word in page.markdown.casefold()) for word in words)

        known = pages(tx.added_pages)
        found = sorted((page for page in known.values() if not words or score(page)), key=score, reverse=True)
        return Contents(pages=[Entry.model_validate(dict(page)) for page in found])


class ReadHandbook(Query[HandbookPage]):
    """Read a page of the clinic's rules."""

    roles = EVERYONE

    page: Id = Field(description="The page's name, as search_handbook gives it.")

    def run(self, tx: Transaction, actor: Actor) -> HandbookPage:
        known = pages(tx.added_pages)
        if self.page not in known:
            raise NotFound(f"The handbook has no page named {self.page!r}. Its pages are {', '.join(known)}.")
        return known[self.page]
