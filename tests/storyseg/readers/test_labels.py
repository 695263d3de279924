import io
import pickle

import pytest

from storyseg.corrections import place
from storyseg.errors import UnusableInputError, UsageError
from storyseg.program import Program, Utterance
from storyseg.readers import ReadOptions
from storyseg.readers.labels import read_labels

SOURCE = "/archive/evening/jan5.cc1.srt"
PROGRAM = Program(
    SOURCE,
    [Utterance("one", 2, 6), Utterance("two", 6, 10), Utterance("word " * 20, 20, 60), Utterance("four", 60, 64)],
    source=SOURCE,
)
FILE_ID = "19980301_0700_0730_VOA_MAN"


def labels(text, **options):
    return read_labels(io.BytesIO(text.encode()), "/archive/labels.csv", ReadOptions(**options))


def places(program):
    offsets = program.story_offsets or [0] * len(program.story_starts)
    return list(zip(program.story_starts, offsets, strict=True))


@pytest.mark.parametrize(
    ("time", "place"), [("0", None), ("5", (1, 0)), ("6.4", (1, 0)), ("12", (2, 0)), ("0:40", (2, 50)), ("59", (3, 0))]
)
def test_times_become_places(time, place):
    labelled = labels(f"Program,Start\njan5,{time}\n").apply(PROGRAM)
    assert places(labelled) == [(0, 0), *filter(None, [place])]


@pytest.mark.parametrize("name", [SOURCE, "evening/jan5.cc1.srt", "./evening/jan5", "evening\\jan5.cc1", "jan5"])
def test_ways_to_name_a_program(name):
    table = pickle.loads(pickle.dumps(labels(f"program_id;start\n{name};6,0\nmissing;1\n").for_files([SOURCE])))
    assert table.apply(PROGRAM).story_starts == [0, 1]
    assert table.unmatched([table.name_of(PROGRAM), None]) == ["missing"]


def test_a_name_for_two_files_is_refused():
    with pytest.raises(UsageError, match="could be"):
        labels("program_id,start\njan5,6\n").for_files([SOURCE, "/archive/noon/jan5.srt"])


def test_a_files_name_does_not_stand_for_the_programs_inside_it():
    program = Program("first", PROGRAM.utterances, source="/archive/jan5.csv")
    assert labels("program_id,start\njan5,6\n").apply(program) is program


def test_the_reports_table_with_kinds():
    table = labels(
        "program_id,utterance_index,char_offset,start,kind\n'=a,0,0,2,Teaser\n'=a,2,15,,story\n'=a,3,0,1,ad\n"
    )
    labelled = table.apply(Program("=a", PROGRAM.utterances, story_starts=[0, 1]))
    assert places(labelled) == [(0, 0), (2, 15), (3, 0)]
    assert labelled.non_story_starts == [0, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("program_id,start\na,1\na,soon\n", "line 3: 'soon'"),
        ("program_id,start\na,-1\n", "line 2"),
        ("program_id,utterance_index\na,1.5\n", "whole number"),
        ("program_id,title\na,b\n", "start or an utterance_index"),
        ("a,1\n", "--column program_id="),
        ("", "empty"),
    ],
)
def test_a_faulty_table_is_an_error(text, message):
    with pytest.raises(UsageError, match=message):
        labels(text)


@pytest.mark.parametrize(
    ("text", "program", "message"),
    [
        ("program_id,start\njan5,6000\n", PROGRAM, "ends at 64"),
        ("program_id,utterance_index\njan5,4\n", PROGRAM, "from 0 to 3"),
        ("program_id,start\na,5\n", Program("a", [Utterance("untimed")]), "has none"),
    ],
)
def test_labels_that_do_not_fit_their_program(text, program, message):
    with pytest.raises(UnusableInputError, match=message):
        labels(text).apply(program)


def tdt_tokens(words, timed):
    lines = [f'<DOCSET type=ASRTEXT fileid={FILE_ID} remarks="a test">']
    for number, word in enumerate(words, 1):
        lines.append(f"<W recid={number}{f' Bsec={number}.00 Dur=1.00' if timed else ''} Conf=NA> {word}")
        lines += ["<X Bsec=3.00 Dur=0.00 Conf=NA>"] if timed and number == 2 else []
    return "\n".join([*lines, "</DOCSET>"])


TDT_BOUNDARIES = f"""<BOUNDSET type=ASRTEXT fileid={FILE_ID}>
<BOUNDARY docno=VOM1 doctype=MISCELLANEOUS Bsec=0.00 Esec=3.00 Brecid=1 Erecid=2>
<BOUNDARY docno=VOM2 doctype=MISCELLANEOUS Bsec=3.00 Esec=3.00>
<BOUNDARY docno=VOM3 doctype=NEWS Bsec=3.00 Esec=5.00 Brecid=3 Erecid=4>
</BOUNDSET>"""


@pytest.mark.parametrize(
    ("words", "timed", "texts", "second_story"),
    [
        (["各位", "听众", "大桥", "通车"], True, ["各位听众", "大桥通车"], (1, 0)),
        (["各位", "听众", "大桥", "通车"], False, ["各位 听众 大桥 通车"], (0, 6)),
        (["你", "好", "大", "桥"], False, ["你好大桥"], (0, 2)),
        (["GOOD", "EVENING", "AT&amp;T", "SAYS"], False, ["GOOD EVENING AT&T SAYS"], (0, 13)),
    ],
)
def test_tdt_files(reading, words, timed, texts, second_story):
    result = reading(tdt_tokens(words, timed), "renamed.as0")
    assert result.texts == texts
    assert (result.program.series, result.program.aired_at) == ("VOA_MAN", "1998-03-01T07:00:00")
    assert places(labels(TDT_BOUNDARIES).apply(result.program)) == [(0, 0), second_story]


def test_tdt_filler_is_not_a_story(reading):
    program = reading(tdt_tokens("ABCD", timed=True), "a.asr").program
    assert labels(TDT_BOUNDARIES).apply(program).non_story_starts == [0]


def test_tdt_files_in_the_wrong_place_or_cut_off(reading):
    assert "--labels" in reading(TDT_BOUNDARIES, "a.asr_bnd").refusal.reason
    assert "cut off" in reading(tdt_tokens("AB", True).removesuffix("</DOCSET>"), "a.asr").rejections[0].reason


@pytest.mark.parametrize("word", ["ads", "Adverts", "commercials", "Teasers", "non story", "sign-off", "广告", "預告"])
def test_words_for_filler(word):
    assert labels(f"program_id,start,kind\njan5,0,新闻\njan5,6,{word}\njan5,20,\n").apply(PROGRAM).non_story_starts == [
        1
    ]


def test_an_unknown_kind_names_its_line():
    with pytest.raises(UsageError, match="line 3: the kind 'advret' is not known"):
        labels("program_id,start,kind\na,0,story\na,5,advret\n")


@pytest.mark.parametrize(("kind", "fillers", "kinds"), [("", None, None), ("story", [], ["story", "story"])])
def test_no_kinds_differs_from_no_filler(kind, fillers, kinds):
    placed = place(labels(f"program_id,start,kind\njan5,6,{kind}\n").correction("jan5", PROGRAM), PROGRAM)
    assert (placed.program.non_story_starts, placed.kinds) == (fillers, kinds)


def test_a_correction_is_withdrawn_by_a_row_of_its_own():
    table = labels("program_id,kind\njan5,auto\n")
    assert table.withdraws("jan5")
    assert table.apply(PROGRAM) is PROGRAM
    with pytest.raises(UsageError, match="line 3: the kind auto"):
        labels("program_id,start,kind\na,,auto\na,5,story\n")


@pytest.mark.parametrize(
    ("name", "program_id", "source", "found"),
    [
        ("old/a.srt", "/old/a.srt", "/new/b.srt.gz", True),
        ("b", "/old/a.srt", "/new/b.srt.gz", True),
        ("b#one", "/old/a.ctm#one", "/new/b.ctm", True),
        ("a", "/old/a.ctm#one", "/new/b.ctm", False),
        ("b", "/media/a.wav", "/new/b.jsonl", False),
        ("b", "a", "/new/b.csv", False),
    ],
)
def test_a_moved_file_answers_to_both_paths(name, program_id, source, found):
    assert labels(f"program_id,start\n{name},6\n").name_for(program_id, source) == (name if found else None)


def test_the_digest_follows_a_programs_own_rows():
    tables = ("a,1\na,2\nb,1", "b,7\na,2\na,1", "a,1\na,3")
    first, same, other = (labels(f"program_id,start\n{rows}\n").digest("a") for rows in tables)
    assert first == same != other
