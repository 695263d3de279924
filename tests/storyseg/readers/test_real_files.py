import csv
import json
import re
from pathlib import Path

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
