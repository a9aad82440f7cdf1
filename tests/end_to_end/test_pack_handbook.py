"""The handbook pages that a private pack adds reach the agent wherever its Cases go, and nowhere else."""

import gzip
import shutil

import pytest
from pydantic import ValidationError

from chartwork_ehr.handbook.page_files import split_page
from chartwork_grader.case import Case
from cua_harness import Env, UsageError
from cua_harness.integrations.exports.harbor.layout import start_in
from cua_harness.packs.handbook import read_pages
from cua_harness.packs.loading import load_pack
from cua_harness.people.sitting import Sitting
from support.common import PRIVATE_TASK, finish, invoke, lines, private_pack, ref, run, solve, tool
from support.participants import Visitor, serving

PAGE = """# Changing a mobile

When a number may be changed.

Read the number back to the zebra keeper. <script>alert(1)</script> ![a picture](data:image/png;base64,AAAA)

> Quoted advice.

    indented code

| Caller | Change it? |
|---|---|
| The patient | *Yes* |
"""
RESTS_ON_IT = ('policy="registration"', 'policy=["registration", "mobiles"]')
READS_IT = (
    "    desk.do(",
    "    from chartwork_ehr.handbook.queries import ReadHandbook\n"
    '    assert "zebra" in desk.read(ReadHandbook(page="mobiles")).markdown\n'
    "    desk.do(",
)


def with_pages(folder, pages):
    (handbook := private_pack(folder, RESTS_ON_IT, READS_IT) / "handbook").mkdir()
    for name, text in pages.items():
        (handbook / f"{name}.md").write_bytes(text.encode() if isinstance(text, str) else text)
    return handbook.parent


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    return with_pages(tmp_path_factory.mktemp("pages"), {"mobiles": PAGE.replace("\n", "\r\n").encode("utf-16")})


def found(env):
    return [entry["page"] for entry in tool(env, "search_handbook", text="zebra")["pages"]]


def test_tools_find_the_page_and_an_episode_of_another_pack_does_not(pack, api):
    api.reset("front_office.requeue.missed")
    with Env("api", pack=pack) as env:
        env.reset(PRIVATE_TASK)
        env.restore(env.snapshot())
        assert found(env) == ["mobiles"] and found(api) == []
        assert tool(env, "read_handbook", page="mobiles")["markdown"] == PAGE.split("\n\n", 2)[2]
        assert (
            "no page named"
            in api.step({"type": "tool", "name": "read_handbook", "arguments": {"page": "mobiles"}}).error
        )
        assert "handbook" not in api.episode.case.model_dump()


def test_the_screens_show_the_page_as_text(pack):
    with Env("dom", pack=pack, screenshots=False) as env:
        env.reset(PRIVATE_TASK)
        env.step({"type": "goto", "path": "/handbook?text=zebra"})
        page = env.step({"type": "click", "ref": ref(env, 'link "Changing a mobile"')}).page
        assert all(words in page for words in ("<script>alert(1)</script>", "Quoted advice.", "indented code", "Yes"))
        assert env.window.inspect("selector => document.querySelector(selector) === null", "article :is(script, img)")
        solve(env)
        assert finish(env).passed


def test_a_run_replays_and_an_export_plays_without_the_pack(pack, tmp_path):
    copy, export = shutil.copytree(pack, tmp_path / "pack"), tmp_path / "tasks.jsonl"
    run(tmp_path / "run", "reference", "--pack", copy, tasks=PRIVATE_TASK)
    assert [line["status"] for line in lines(tmp_path / "run")] == ["passed"]
    assert invoke("export", "json", "--pack", copy, "--out", export).exit_code == 0
    shutil.rmtree(copy)
    assert invoke("replay", tmp_path / "run").exit_code == 0
    with Env("api", pack=export) as env:
        env.reset(PRIVATE_TASK)
        assert found(env) == ["mobiles"]


def test_a_harbor_sidecar_has_the_page(pack, tmp_path, api):
    assert invoke("export", "harbor", "--pack", pack, "--out", tmp_path / "tasks").exit_code == 0
    (folder,) = (tmp_path / "tasks").iterdir()
    api.reset(start_in(folder / "environment/ehr"))
    assert found(api) == ["mobiles"] and b"zebra" in gzip.decompress((folder / "tests/case.json.gz").read_bytes())


def test_a_persons_attempt_has_the_page_when_it_is_taken_up_again(pack, tmp_path):
    start = load_pack(pack).task(PRIVATE_TASK).generate(0)
    Sitting(start, tmp_path).close()
    sitting = Sitting(start, tmp_path)
    with sitting.episode.database.transaction() as tx:
        assert tx.added_pages == {"mobiles": PAGE}
    sitting.close()


def test_a_reviewer_reads_the_page_beside_the_workflow_and_when_trying_it(pack, tmp_path):
    with serving("review", "--pack", pack, "--home", tmp_path) as (_, (link,)):
        reviewer = Visitor(link)
        about = reviewer.ask(f"{link}/workflows/front_office.new_mobile")[1]
        assert "Handbook: Changing a mobile" in about and "&lt;script&gt;" in about
        reviewer.post(f"{link}/try", task=PRIVATE_TASK, seed=0)
        assert "zebra" in reviewer.ask("/handbook/mobiles")[1]


def test_the_pages_are_part_of_the_packs_digest(pack, tmp_path):
    same, edited = (shutil.copytree(pack, tmp_path / name) for name in ("same", "edited"))
    (edited / "handbook/mobiles.md").write_text(PAGE + "One more rule.\n")
    assert load_pack(same).digest == load_pack(pack).digest != load_pack(edited).digest


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"identity": PAGE}, r"identity\.md: The built-in handbook already has a page named identity"),
        ({"mobiles": "Some rules.\n\nMore.\n\nMore."}, r"mobiles\.md: It has no title"),
        ({"mobiles": ""}, r"mobiles\.md: It has no title"),
        ({"mobiles": "# Mobiles\n\nOnly a summary.\n"}, r"mobiles\.md: .*summary, a blank line and then the rules"),
        ({"mobiles": "# Mobiles\n\n## Rules\n\nOne."}, r"mobiles\.md: .*needs a one-paragraph summary"),
        ({"mobiles": PAGE + "x" * 20_000}, r"mobiles\.md: It is larger than 20,000 bytes"),
        ({"mobiles": b"\x89PNG"}, r"mobiles\.md: It is not UTF-8"),
        ({"My Page": PAGE}, r"My Page\.md: A page's name is"),
        ({"mobiles": PAGE, "phones": PAGE}, r"phones\.md: The page mobiles already has the title"),
        ({f"page-{n}": PAGE for n in range(31)}, r"handbook has 31 pages, and a pack may add at most 30"),
        ({"mobile": PAGE}, r"new_mobile\.py: .*no handbook page named 'mobiles'\. Did you mean mobile"),
    ],
    ids=range(11),
)
def test_a_faulty_page_is_refused_with_its_file_and_the_cause(tmp_path, pages, cause):
    with pytest.raises(UsageError, match=cause):
        load_pack(with_pages(tmp_path, pages))


def test_a_stored_case_with_a_malformed_page_is_refused(pack):
    case = load_pack(pack).task(PRIVATE_TASK).generate(0, background=False).case
    with pytest.raises(ValidationError, match="page 'mobiles' is malformed"):
        Case.model_validate(dict(case) | {"handbook": {"mobiles": "No title"}})


@pytest.mark.parametrize(("line_end", "space"), [("\r", " "), ("\r\n", "\N{NO-BREAK SPACE}")])
def test_a_page_is_read_alike_however_it_was_saved(tmp_path, line_end, space):
    (tmp_path / "handbook").mkdir()
    lines = [f"#{space}Home visits", "", "When to go.", "", "Never alone."]
    (tmp_path / "handbook/visits.md").write_bytes(line_end.join(lines).encode())
    assert split_page(read_pages(tmp_path)["visits"]) == ("Home visits", "When to go.", "Never alone.")
