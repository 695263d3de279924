import runpy
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support import EXAMPLE, ROOT, rows


@pytest.fixture
def script(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["search_index.py", str(tmp_path / "index.db"), *map(str, arguments)])
        capsys.readouterr()
        runpy.run_path(str(ROOT / "examples" / "search_index.py"), run_name="__main__")
        return [line.split("\t") for line in capsys.readouterr().out.splitlines()]

    return run


def test_the_index_follows_the_archive_night_by_night(command, script, tmp_path):
    archive, out, model = tmp_path / "archive", tmp_path / "out", tmp_path / "model.json"
    assert command("fit", EXAMPLE, "--method", "pause", "--output", model).status == 0

    def night():
        assert command("segment", archive, "--output", out, "--model", model, "--prune").status == 0

    def check(*words):
        stories = [row for row in rows(out, "stories") if row["kind"] == "story"]
        with closing(sqlite3.connect(tmp_path / "index.db")) as index:
            indexed = index.execute("SELECT story_id, title FROM search LEFT JOIN stories ON id = search.rowid")
            assert sorted(indexed) == sorted((row["story_id"], row["title"]) for row in stories)
        for word in words:
            expected = {row["story_id"] for row in stories if word in row["text"].lower()}
            assert {hit[0] for hit in script("search", word)} == expected

    shutil.copytree(EXAMPLE, archive, ignore=shutil.ignore_patterns("*-10.jsonl"))
    night()
    script("update", out)
    check("台风", "青铜器", "鼎", "union")
    assert script("search", "青铜器")

    shutil.copytree(EXAMPLE, archive, dirs_exist_ok=True)
    corrected = archive / "qinglan-2024-09-09.jsonl"
    corrected.write_text(corrected.read_text(encoding="utf-8").replace("青铜器", "漆木器"), encoding="utf-8")
    night()
    script("update", out)
    check("台风", "青铜器", "漆木器", "union")
    assert script("update", out) == [["0 stories changed, 0 written"]]
    assert script("search", '" OR *') == script("search", "or")

    with pytest.raises(SystemExit):  # there is no table of topics yet
        script("follow", script("search", "milk")[0][0])
    assert command("topics", out).status == 0
    for word, series in (("电线", "qinglan"), ("milk", "harbour")):
        (first,) = script("search", word)
        topic = script("follow", first[0])
        assert list(dict.fromkeys(story[2] for story in topic)) == [f"{series}-2024-09-09", f"{series}-2024-09-10"]
        assert len(topic) <= 5

    for name in ("harbour-2024-09-09", "qinglan-2024-09-09"):  # two nights pass without an update
        (archive / f"{name}.jsonl").unlink()
        night()
    script("update", out)
    check("台风", "milk")
