import csv
import json
import random
import re
from pathlib import Path

import msgspec
import pytest

from storyseg.program import Program
from storyseg.readers import read_paths

FORMATS = Path(__file__).parents[4] / "shared" / "formats"
pytestmark = pytest.mark.skipif(not FORMATS.is_dir(), reason="../shared/formats is absent")

SOURCES = []
if FORMATS.is_dir():
    lines = (FORMATS / "SOURCES.tsv").read_text(encoding="utf-8").splitlines()
    SOURCES = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
ROLLING = {"vtt/youtube_rolling_en.vtt": 37, "vtt/youtube_dl_old.vtt": 3}


def utterances(name):
    programs = list(read_paths([FORMATS / name]))
    assert programs and all(isinstance(program, Program) for program in programs)
    return [utterance for program in programs for utterance in program.utterances]


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source["file"])
def test_counts_and_last_times(source):
    found = utterances(source["file"])
    if source["max_end_s"]:
        assert max(utterance.end for utterance in found) == pytest.approx(float(source["max_end_s"]), abs=0.001)
    if source["raw_count"] and not source["file"].startswith(("ctm", "stm", "google", "aws")):
        assert len(found) == ROLLING.get(source["file"], int(source["raw_count"]))
    assert not any(re.search("-->|\ufffd|</|&amp;", utterance.text) for utterance in found)


@pytest.mark.parametrize("name", [source["file"] for source in SOURCES if source["file"].startswith(("google", "aws"))])
def test_words_add_up_to_the_services_own_transcript(name):
    results = json.loads((FORMATS / name).read_bytes())["results"]
    parts = results["transcripts"] if name.startswith("aws") else [result["alternatives"][0] for result in results]
    expected = " ".join(part["transcript"] for part in parts)
    assert " ".join(utterance.text for utterance in utterances(name)).split() == expected.split()


def test_milliseconds_agree_with_the_same_programs_subtitles():
    document, subtitles = utterances("funasr/xwlb_20250809.json"), utterances("funasr/xwlb_20250809.srt")
    assert (document[0].start, document[-1].end) == (subtitles[0].start, subtitles[-1].end)


@pytest.mark.parametrize("name", [s["file"] for s in SOURCES if (FORMATS / s["file"]).stat().st_size < 12_000])
def test_damage_never_raises_or_breaks_the_records_promises(reading, name):
    clean = (FORMATS / name).read_bytes()
    chance = random.Random(name)
    for _ in range(40):
        start = chance.randrange(len(clean))
        junk = chance.choice([b"", b"\n", b"-", b'"', b"\xff", b"null", b"9" * 400, b"[", b",", b"\x00"])
        result = reading(clean[:start] + junk + clean[start + chance.choice([0, 1, 3, 50, 10**6]) :], name)
        assert msgspec.json.encode(result.programs + result.rejections) != b"[]"
        assert not any("reader failed" in rejection.reason for rejection in result.rejections)
        for program in result.programs:
            times = [(utterance.start, utterance.end) for utterance in program.utterances]
            assert set(times) == {(None, None)} or all(0 <= start <= end for start, end in times)
