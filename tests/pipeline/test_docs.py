"""The pages about the job say what it does."""

import re
import shlex

from pipeline.cli import _parse
from storyseg.tables import SCHEMAS
from tests.support import ROOT, manifest


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_examples_run_and_every_column_and_key_is_described(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (commands,) = re.findall(r"```sh\n(.*?)```", page("commands.md"), re.DOTALL)
    for line in commands.splitlines():
        outcome = command(*shlex.split(line)[1:])
        assert outcome.status == 0, outcome.err
    (code,) = re.findall(r"```python\n(.*?)```", page("output.md"), re.DOTALL)
    exec(code, found := {})
    assert len(found["stories"]) == len(found["boundaries"]) + len(found["counts"]) > 4
    names = {name for schema in SCHEMAS.values() for name in schema.names} | manifest("out")["summary"].keys()
    assert {name for name in names if f"`{name}`" not in page("output.md")} == set()


def test_the_commands_that_need_a_cluster_are_well_formed():
    text = (page("clusters.md") + page("operations.md")).replace("\\\n", "")
    calls = re.findall(r"(?:^|bin/)storyseg (segment [^>\n]*)", text, re.MULTILINE)
    assert [_parse(shlex.split(call)).runner for call in calls] == ["dask", "dataflow", "local", "local"]
