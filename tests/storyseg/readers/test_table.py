import datetime
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = [(0.5, 2.25, "The bridge, at last."), (2.25, 4.0, 'A "good" day'), (1204.5, 1206.0, "NA")]
CSV = 'start,end,text\n0.5,2.25,"The bridge, at last."\n2.25,4,"A ""good"" day"\n1204.5,1206,NA\n'
SEMICOLONS = 'START;End;Text\n0,5;2,25;The bridge, at last.\n2,25;4;"A ""good"" day"\n1204,5;1206;NA\n'
WHISPER = 'start\tend\ttext\n500\t2250\tThe bridge, at last.\n2250\t4000\tA "good" day\n1204500\t1206000\tNA\n'


def parquet(**columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (CSV, "a.CSV"),
        (SEMICOLONS, "a.csv"),
        ("sep=;\n" + SEMICOLONS, "a.csv"),
        ("Evening news, text and times;;\n;;\n" + SEMICOLONS.replace("\n", "\n;;\n\n"), "a.csv"),
        ("Transcript\n" + CSV, "a.csv"),
        (CSV.replace("1204.5,1206", '"1,204.5","1,206"'), "a.csv"),
        (SEMICOLONS.replace("1204,5;1206", "1.204,5;1.206"), "a.csv"),
        (CSV.replace("1204.5,1206", '"00:20:04,500",20:06'), "a.csv"),
        (CSV.replace("start,end", "Start (s),End (s)"), "a.csv"),
        ("start,end,text\n" + "".join(reversed(CSV.splitlines(keepends=True)[1:])), "a.csv"),
        (WHISPER, "a.tsv"),
        (WHISPER.encode("utf-16"), "a.txt"),
        (parquet(Start=[r[0] for r in ROWS], END=[r[1] for r in ROWS], text=[r[2] for r in ROWS]), "a.parquet"),
    ],
    ids=range(13),
)
def test_reads_as_the_clean_table(reading, content, name):
    assert reading(content, name).rows == ROWS


def test_whisper_does_not_quote(reading):
    texts = ['"We are ready', 'to open."', '"Good."']
    content = "start\tend\ttext\n" + "".join(f"{n}000\t{n}900\t{text}\n" for n, text in enumerate(texts, 1))
    assert reading(content, "a.tsv").texts == texts


def test_programs_whose_rows_are_mixed(reading):
    data = parquet(
        program_id=[2, 1, 2],
        utterance_index=[1, 0, 0],
        text=["second", "only", "first"],
        language=["English"] * 3,
        aired_at=[datetime.date(2024, 1, 5)] * 3,
        metadata=[{"channel": 1}] * 3,
        story_start=[True, False, False],
    )
    two, one = reading(data, "a.parquet").programs
    assert [utterance.text for utterance in two.utterances] == ["first", "second"]
    assert (two.program_id, two.language, two.aired_at, two.metadata) == ("2", "en", "2024-01-05", {"channel": 1})
    assert (two.story_starts, one.story_starts) == ([0, 1], None)


def test_durations_and_whole_records_in_parquet(reading):
    times = [datetime.timedelta(seconds=1.5)], [datetime.timedelta(seconds=3)]
    assert reading(parquet(start=times[0], end=times[1], text=["Hello"]), "a.parquet").rows == [(1.5, 3, "Hello")]
    records = parquet(program_id=["a"], utterances=[[{"text": "Hello", "start": 1.5, "end": 3}]])
    assert reading(records, "a.parquet").rows == [(1.5, 3, "Hello")]


def test_other_headings(reading):
    content = CSV.replace("start,end,text", "起,止,内容")
    assert "--column text=" in reading(content, "a.csv").refusal.reason
    assert reading(content, "a.csv", columns=("start=起", "end=止", "text=内容")).rows == ROWS
    assert "'开头'" in reading(content, "a.csv", columns=("start=开头", "text=内容")).refusal.reason


@pytest.mark.parametrize("bad", ['3,4,"never closed', "3,4,one,too many", "3"])
def test_a_bad_row_keeps_its_number_and_costs_only_itself(reading, bad):
    result = reading(f'start,end,text\n1,2,before\n{bad}\n5,6,"after"\n7,8,last\n', "a.csv")
    assert [utterance.text for utterance in result.programs[0].utterances] == ["before", "", "after", "last"]
    assert [rejection.line for rejection in result.rejections] == [3]


@pytest.mark.parametrize(("time", "lines"), [("soon", [3]), ("-4", []), ("1e99", []), ("NaN", [])])
def test_a_bad_time_keeps_its_text(reading, time, lines):
    result = reading(f"start,end,text\n1,2,before\n{time},4,here\n5,6,after\n", "a.csv")
    assert [utterance.text for utterance in result.programs[0].utterances] == ["before", "here", "after"]
    assert [rejection.line for rejection in result.rejections] == lines


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("text,Text\na,b\n", "a.csv", "two columns"),
        ("name,type\nbridge,photo\nnotes,text\nrain,audio\n", "a.csv", "no text column"),
        ("program_id,series,text\na,evening,one\na,noon,two\n", "a.csv", "differ in series"),
        ("1,4,Good evening to you all,The ferry is back in port\n", "a.csv", "no text column"),
        ("start,end,text\n", "a.csv", "no transcript"),
        (parquet(text=["a"])[:-20], "a.parquet", "cut off"),
        (parquet(story_id=["s"], program_id=["p"], text=["a"], model_id=["m"]), "a.parquet", "earlier run"),
    ],
    ids=range(7),
)
def test_refusals(reading, content, name, cause):
    assert cause in reading(content, name).refusal.reason


def test_damage_anywhere_in_a_parquet_file_is_survived(reading):
    data = parquet(text=["The bridge"] * 50, start=list(range(50)))
    for place in range(len(data)):
        result = reading(data[:place] + b"\x19" + data[place + 1 :], "a.parquet")
        assert result.programs or result.rejections


@pytest.mark.parametrize(
    "content",
    [
        "TC In;TC Out;Dialogue\n10:00:01:12;10:00:04:00;One two three\n10:00:04:00;10:00:06:24;Four five\n",
        "Ab,Bis,Text\n0:01.48,0:04,One two three\n0:04,0:06.96,Four five\n",
        "Time,Text\n0:01.48 - 0:04,One two three\n0:04 - 0:06.96,Four five\n",
        "Evening news,,\n\n1480,4000,One two three,\n,,\n4000,6960,Four five,\n",
        "start,duration,text\n1.48,2.52,One two three\n4,2.96,Four five\n",
        "1,1480,4000,Ann,One two three\n2,4000,6960,Bo,Four five\n",
        '"00:00:01,480"\t"00:00:04,000"\tOne two three\n"00:00:04,000"\t"00:00:06,960"\tFour five\n',
    ],
)
def test_editors_tables(reading, content):
    assert reading(content, "a.csv").rows == [(1.48, 4, "One two three"), (4, 6.96, "Four five")]
