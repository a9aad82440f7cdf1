"""The handbook pages that a private pack adds: the Markdown files in its folder `handbook`."""

import re
from pathlib import Path

from chartwork_ehr.errors import nearest
from chartwork_ehr.handbook.page_files import LARGEST_ADDED, MOST_ADDED, check_page, split_page
from chartwork_ehr.handbook.queries import pages
from chartwork_grader.editable import read_text
from cua_harness.authoring.workflows import Workflow
from cua_harness.basics.errors import UsageError

FOLDER = "handbook"


def page_files(pack: Path) -> list[Path]:
    return sorted(file for file in (pack / FOLDER).glob("*.md") if not file.name.startswith("."))


def _read_page(file: Path) -> str:
    try:
        text = re.sub(r"\r\n?", "\n", read_text(file, LARGEST_ADDED))
    except ValueError as error:
        raise UsageError(str(error)) from None
    try:
        check_page(file.stem, text)
    except ValueError as error:
        raise UsageError(f"{file}: {error}") from None
    return text


def read_pages(pack: Path) -> dict[str, str]:
    """The Markdown of each page, by its name."""
    files = page_files(pack)
    if len(files) > MOST_ADDED:
        raise UsageError(f"{pack / FOLDER} has {len(files)} pages, and a pack may add at most {MOST_ADDED}.")
    added: dict[str, str] = {}
    for file in files:
        if file.stem in pages():
            raise UsageError(f"{file}: The built-in handbook already has a page named {file.stem}. Rename the file.")
        text = _read_page(file)
        # The screens list pages by their titles alone.
        title = split_page(text).title
        if same := [page.page for page in pages(added).values() if page.title.casefold() == title.casefold()]:
            raise UsageError(f"{file}: The page {same[0]} already has the title {title!r}. Give it another.")
        added[file.stem] = text
    return added


def check_policy(flow: Workflow, file: Path) -> None:
    """Every page that the workflow rests on is built in, or is one of its pack's."""
    known = pages(flow.handbook)
    for name in flow.policy:
        if name not in known:
            raise UsageError(
                f"{file}: Workflow {flow.name}: there is no handbook page named {name!r}.{nearest(name, known)}"
            )
