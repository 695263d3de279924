"""The README and the manual say what the product does.

A page's `sh` and `python` blocks are run in order. Commands that need a cluster or the corpora stand in `text`
blocks, and are only parsed.
"""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from pipeline.cli.main import _parse
from storyseg.output.tables import SCHEMAS
from tests.support import EXAMPLE, ROOT, captions, manifest

PAGES = sorted(
    str(path.relative_to(ROOT)) for folder in ("docs/**", "examples", ".") for path in ROOT.glob(f"{folder}/*.md")
)
NOT_RUN = ("./run_local.sh", "./run_tests.sh", "pip install ")
LONG_SCRIPT = re.compile(r"python (?:-m )?((?:benchmarks|tools)[./]\w+)")


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", read(page).replace("\\\n", ""), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """What the pages take for granted: the example, also as captions and as one shard, with labels; and TDT files."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "examples", folder / "examples")
    lines = [path.read_text(encoding="utf-8") for path in sorted(EXAMPLE.iterdir())]
    (folder / "labelled.jsonl").write_text("".join(lines), encoding="utf-8")
    (folder / "transcripts").mkdir()
    with open(folder / "labels.csv", "w", newline="") as stream:
        labels = csv.writer(stream)
        labels.writerow(["program_id", "utterance_index"])
        for record in map(json.loads, lines):
            name = record["program_id"]
            (folder / "transcripts" / f"{name}.srt").write_text(captions(record["utterances"]), encoding="utf-8")
            labels.writerows((name, start) for start in record["story_starts"])
    tdt = {
        "as0": "<DOCSET type=ASRTEXT fileid=A>\n<W recid=1> 台风\n<W recid=2> 足球\n</DOCSET>",
        "as0_bnd": "<BOUNDSET type=ASRTEXT fileid=A>\n<BOUNDARY doctype=NEWS Brecid=2 Erecid=2>\n</BOUNDSET>",
    }
    for kind, text in tdt.items():
        (folder / "tdt2" / kind).mkdir(parents=True)
        (folder / "tdt2" / kind / f"a.{kind}").write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def workspace(users_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "user"))


@pytest.mark.filterwarnings("error::storyseg.InputWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if re.search(r"```(sh|python)\n", read(page))])
def test_a_pages_examples_run(page, workspace, command):
    names = {}
    for language, block in blocks(page):
        if language == "python":
            exec(block, names)
        for line in block.splitlines() if language == "sh" else ():
            if line.startswith(NOT_RUN) or LONG_SCRIPT.search(line) or not (words := shlex.split(line, comments=True)):
                continue
            if words[0] == "storyseg":
                outcome = command(*words[1:])
                assert (outcome.status, "warning" in outcome.err) == (0, False), (line, outcome.err)
            else:
                assert words[0] == "python" and subprocess.check_output([sys.executable, *words[1:]]), line


def test_the_other_commands_are_well_formed():
    text = "".join(block for page in PAGES for language, block in blocks(page) if language != "sh")
    calls = re.findall(r"(?:^|bin/)storyseg ((?:segment|fit) [^>\n]*)", text, re.MULTILINE)
    assert {_parse(shlex.split(call, comments=True)).runner for call in calls} == {"dask", "dataflow", "local"}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_scripts_exist(page):
    linked = [(ROOT / page).parent / target for target in re.findall(r"\]\((?!\w+:)([^)#]+)", read(page))]
    scripts = [ROOT / f"{name.replace('.', '/')}.py" for name in LONG_SCRIPT.findall(read(page))]
    assert [path for path in linked + scripts if not path.exists()] == []


@pytest.mark.parametrize("page", PAGES)
def test_linked_sections_exist(page):
    for target, section in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", read(page)):
        headings = re.findall(r"^#+ (.*)", read((ROOT / page).parent / target if target else page), re.MULTILINE)
        assert section in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], target


def test_every_column_and_key_is_described(command, tmp_path):
    assert command("segment", EXAMPLE, "--method", "pause", "--output", tmp_path).status == 0
    names = {name for schema in SCHEMAS.values() for name in schema.names} | manifest(tmp_path)["summary"].keys()
    assert {name for name in names if f"`{name}`" not in read("docs/output.md")} == set()
