import re
import unicodedata
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from storyseg.errors import UsageError
from storyseg.output.destination import Destination, file_stem, transcript_stems

RESULTS = SimpleNamespace(folder="elsewhere")


@given(st.sets(st.text(min_size=1), max_size=8))
@example({"a", "A", "con", "NUL", "..", "../../a", "/x/a.srt", "/y/a.srt", "𠀀" * 500, "a" * 500, "-rf", "a\n", "é"})
def test_file_names_are_safe_and_distinct(program_ids):
    stems = list(map(file_stem, program_ids))
    assert len({stem.casefold() for stem in stems}) == len(stems)
    for stem in stems:
        assert re.fullmatch(r"\w[\w-]*(\.[0-9a-f]{16})?", stem)
        assert len(stem.encode()) < 240
        assert stem.partition(".")[0].lower() not in ("con", "nul")


@given(st.sets(st.text("aA/. #é\n", min_size=1, max_size=8), max_size=8))
@example(
    {"/x/con.srt", "/x/.srt", "/x/" + "长" * 90 + ".srt", "/x/e\u0301.srt", "/x/é.vtt", "/x/a.ctm#1", "/x/a.ctm#2"}
)
def test_names_from_transcripts_are_safe_and_distinct(program_ids):
    stems = transcript_stems({each: each.partition("#")[0] for each in program_ids}).values()
    assert len({unicodedata.normalize("NFC", stem).casefold() for stem in stems}) == len(program_ids)
    assert all(re.fullmatch(r"(?!con$)[^./][^/#\n]*", stem) and len(stem.encode()) < 240 for stem in stems)


def test_a_moved_or_compressed_transcript_gives_its_present_name():
    sources = {"/old/a.srt": "/new/b.srt.gz", "/x/c.ctm#one": "/x/c.ctm", "Stated-Id": "/x/shard.jsonl"}
    assert list(transcript_stems(sources).values()) == ["b", "c-one", "Stated-Id"]


def test_a_run_cut_short_is_cleared_up_by_the_next(tmp_path):
    with pytest.raises(KeyboardInterrupt), Destination(tmp_path, "test", RESULTS) as destination:
        destination.write("a", b"1")
        destination.write("b", b"1")
        with destination.create("a") as stream:
            stream.write(b"half")
            raise KeyboardInterrupt
    assert (tmp_path / "a").read_bytes() == b"1"
    with Destination(tmp_path, "test", RESULTS) as destination:
        destination.write("b", b"2")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".storyseg-test", "b"]


def test_no_other_file_is_replaced_or_removed(tmp_path):
    (tmp_path / "site").mkdir()
    for name in ("outside", "site/mine"):
        (tmp_path / name).write_text("kept")
    (tmp_path / "site" / ".storyseg-test").write_text(f"../outside\n{tmp_path}/outside\n")
    with Destination(tmp_path / "site", "test", RESULTS) as destination, pytest.raises(UsageError, match="not written"):
        destination.write("mine", b"")
    assert (tmp_path / "outside").read_text() == (tmp_path / "site" / "mine").read_text() == "kept"
