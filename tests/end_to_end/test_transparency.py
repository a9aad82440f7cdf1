"""`chartwork report --pdf`."""

from pypdf import PdfReader

from chartwork_grader.runs import RunFolder
from support import made_up_runs
from support.common import invoke, run


def printed(folder):
    assert invoke("report", folder, "--pdf").exit_code == 0
    pages = PdfReader(folder / "transparency.pdf").pages
    return "".join("".join(page.extract_text() for page in pages).split())


def says(text, *phrases):
    return [phrase for phrase in phrases if "".join(phrase.split()) not in text] == []


def test_it_has_the_headings_the_figures_and_the_digest_and_leaves_the_seal_whole(tmp_path):
    run(tmp_path, "careless", tasks="clinical.dispense.oldest_expired")
    text = printed(tmp_path)
    assert says(text, *(f"13(3)({letter})" for letter in "abcdef"), "not a conformity assessment", "is a script")
    assert says(text, RunFolder(tmp_path).digest(), "0% 95% interval 0–79%", "1 episode broke a safety rule")
    assert text.count("Onlytheprovidercanstate") == 12 and not says(text, "not as it was sealed")
    assert invoke("verify", tmp_path).exit_code == 0
    (tmp_path / "summary.json").write_text("{}")
    assert says(printed(tmp_path), "not as it was sealed", "summary.json: changed")


def test_an_incomplete_copy_says_so_and_a_name_stays_text(tmp_path):
    folder = made_up_runs.folder(tmp_path / "run", made_up_runs.results("a.b", "pe"), agent="<h1>x</h1>")
    assert says(printed(folder), "Incomplete: of 2 episodes", "the run is not sealed", "report: <h1>x</h1>")
