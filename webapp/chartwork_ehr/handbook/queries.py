from functools import cache
from importlib.resources import files

from pydantic import Field

from chartwork_ehr.errors import NotFound
from chartwork_ehr.fields import Id, Search
from chartwork_ehr.operations import Query, View
from chartwork_ehr.roles import EVERYONE, Actor
from chartwork_ehr.storage.transaction import Transaction


class Entry(View, frozen=True):
    page: str
    title: str
    summary: str


class HandbookPage(Entry, frozen=True):
    markdown: str


@cache
def pages() -> dict[str, HandbookPage]:
    """Each file has a title line, a one-paragraph summary and then the rules."""
    found = []
    for file in (files("chartwork_ehr.handbook") / "pages").iterdir():
        title, summary, body = file.read_text(encoding="utf-8").split("\n\n", 2)
        name = file.name.removesuffix(".md")
        found.append(HandbookPage(page=name, title=title.removeprefix("# "), summary=summary, markdown=body))
    return {page.page: page for page in sorted(found, key=lambda page: page.title)}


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

        found = sorted((page for page in pages().values() if not words or score(page)), key=score, reverse=True)
        return Contents(pages=[Entry.model_validate(dict(page)) for page in found])


class ReadHandbook(Query[HandbookPage]):
    """Read a page of the clinic's rules."""

    roles = EVERYONE

    page: Id = Field(description="The page's name, as search_handbook gives it.")

    def run(self, tx: Transaction, actor: Actor) -> HandbookPage:
        if self.page not in pages():
            raise NotFound(f"The handbook has no page named {self.page!r}. Its pages are {', '.join(pages())}.")
        return pages()[self.page]
