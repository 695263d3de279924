import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

NEWS = [
    (1.0, 3.5, "The harbour bridge has reopened."),
    (3.5, 6.25, "Repairs took 14 months"),
    (7.0, 9.0, "2024"),
    (9.0, 12.0, ">>> Rain is due tonight."),
]
MANDARIN = [
    (0.0, 2.0, "港口大桥今天恢复通车"),
    (2.0, 5.0, "维修工程历时十四个月，耗资三亿元"),
    (5.0, 8.0, "今天夜间全市有中到大雨"),
]
TRADITIONAL = [(0.0, 2.0, "港口大橋今天恢復通車"), (2.0, 5.0, "維修工程歷時十四個月，耗資三億元")]


def clock(seconds, mark=","):
    return f"{int(seconds // 3600):02}:{int(seconds % 3600 // 60):02}:{seconds % 60:06.3f}".replace(".", mark)


def srt(rows):
    return "".join(f"{n}\n{clock(start)} --> {clock(end)}\n{text}\n\n" for n, (start, end, text) in enumerate(rows, 1))


def vtt(rows):
    return "WEBVTT\n\n" + "".join(f"{clock(a, '.')} --> {clock(b, '.')} line:90%\n{text}\n\n" for a, b, text in rows)


def rolled(rows, height):
    texts = [text for _, _, text in rows]
    return [(start, end, "\n".join(texts[max(0, n + 1 - height) : n + 1])) for n, (start, end, _) in enumerate(rows)]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (srt(NEWS), "a.SRT"),
        (srt(NEWS), "a.txt"),
        (vtt(NEWS), "a.srt"),
        (srt(NEWS).replace("\n", "\r"), "a.srt"),
        (srt(NEWS).replace("\n", "\r\r\n"), "a.srt"),
        (srt(NEWS).replace("\n", "\n\n"), "a.srt"),
        (srt(NEWS).replace("\n\n", "\n"), "a.srt"),
        (srt(NEWS).replace("\n", "  \n"), "a.srt"),
        (srt(NEWS).replace(" --> ", "->").rstrip(), "a.srt"),
        (srt(NEWS).replace("00:00:", "0:00:").replace(",", "."), "a.srt"),
        (srt(NEWS).replace("months", "months\x00") + "\x1a", "a.srt"),
        (vtt(NEWS).replace("00:00:", "00:"), "a.vtt"),
        (vtt(NEWS).replace(" line:90%\n", " "), "a.vtt"),
        (vtt(NEWS).replace("\n\n00", "\n\nNOTE checked\ntwice\n\nSTYLE\n::cue {}\n\nan-id\n00"), "a.vtt"),
        (srt([NEWS[2], NEWS[0], NEWS[3], NEWS[1]]), "a.srt"),
        (srt([NEWS[0], *NEWS]), "a.srt"),
        (srt([(1.0, 5.0, NEWS[0][2]), *NEWS[1:]]), "a.srt"),
        (srt([(1.0, 1.0, NEWS[0][2]), *NEWS[1:]]), "a.srt"),
        (srt(rolled(NEWS, 2)), "a.srt"),
        (vtt(rolled(NEWS, 3)), "a.vtt"),
    ],
)
def test_reads_as_the_clean_file(reading, content, name):
    assert reading(content, name).rows == NEWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"])
def test_detects_the_encoding(reading, encoding):
    assert reading(srt(MANDARIN).encode(encoding), "a.srt").rows == MANDARIN


@pytest.mark.parametrize(
    ("rows", "encoding"),
    [
        (TRADITIONAL, "big5"),
        (TRADITIONAL, "gb18030"),
        ([(n, n + 1, "WE DON’T KNOW" if n % 9 else f"IT’S DAY {n}") for n in range(90)], "cp1252"),
        ([(n, n + 1, "♪ ♪" if n % 2 else ">>> ♪♪♪") for n in range(40)], "utf-8"),
    ],
)
def test_encodings_that_are_easily_confused(reading, rows, encoding):
    assert reading(srt(rows).encode(encoding), "a.srt").rows == rows


def test_a_named_encoding_overrules_detection(reading):
    data = srt(MANDARIN).encode("gb18030")
    assert reading(data, "a.srt", encoding="gbk").rows == MANDARIN
    refusal = reading(data, "a.srt", encoding="utf-8").refusal
    assert refusal.line == 3 and "--encoding" in refusal.reason


def test_one_damaged_byte_garbles_nothing_else(reading):
    data = srt([(0, 1, "It’s the mayor’s turn"), (1, 2, "to open the bridge")]).encode().replace(b"open", b"op\xffn")
    result = reading(data, "a.srt")
    assert [u.text for u in result.programs[0].utterances] == ["It’s the mayor’s turn", "to op\ufffdn the bridge"]
    assert [rejection.line for rejection in result.rejections] == [7]


def test_markup_goes_and_notes_stay(reading):
    rows = [
        (0, 1, "<v.loud Ann Lee><i>Q&amp;A</i> at <c.red>AT&T</c>,<00:00:00.500> <laughs> [music]</v>"),
        (1, 2, '{\\an8}<FONT color="red">&gt;&gt; BO: 3 < 4 > 2</FONT>'),
        (2, 3, "<ruby>港<rt>gǎng</rt></ruby>口\n大桥"),
    ]
    result = reading(vtt(rows), "a.vtt")
    assert result.texts == ["Q&A at AT&T, <laughs> [music]", ">> BO: 3 < 4 > 2", "港口大桥"]
    assert result.program.utterances[0].speaker == "Ann Lee"


def test_youtube_rolling_captions(reading):
    rows = [
        (0, 1.99, " \nthe<00:00:00.400><c> bridge</c>"),
        (1.99, 2, "the bridge\n "),
        (2, 3.99, "the bridge\nis<00:00:02.400><c> open</c>"),
        (3.99, 4, "is open\n "),
        (4, 5.99, "is open\nis<00:00:04.400><c> open</c>"),
        (5.99, 6, "is open\n "),
    ]
    assert reading(vtt(rows), "a.vtt").rows == [(0, 2, "the bridge"), (2, 4, "is open"), (4, 6, "is open")]


def test_rolling_in_one_stretch_of_a_file(reading):
    rows = [(n, n + 1, f"line {n}") for n in range(60)]
    assert reading(srt([*rows[:20], *rolled(rows[20:28], 2), *rows[28:]]), "a.srt").rows == rows


def test_word_highlighting(reading):
    once = ["<u>Vote</u> now", "Vote now", "Vote <u>now</u>"]
    rows = [(n, n + 1, text) for n, text in enumerate(once * 2)]
    assert reading(srt(rows), "a.srt").rows == [(0, 3, "Vote now"), (3, 6, "Vote now")]


@settings(max_examples=60)
@given(st.lists(st.integers(1, 4), min_size=6, max_size=15), st.integers(1, 3))
def test_a_line_said_twice_stays_twice(reading, repeats, height):
    texts = [f"line {n}" for n, times in enumerate([1, *repeats, 1]) for _ in range(times)]
    rows = [(n, n + 1, text) for n, text in enumerate(texts)]
    assert reading(srt(rolled(rows, height)), "a.srt").rows == rows


@pytest.mark.parametrize(
    ("timing", "times"),
    [
        ("00:00:00,70 --> 00:00:02,670", (0.07, 2.67)),
        ("00:00:00,70 --> 00:00:02,67", (0.7, 2.67)),
        ("00:00:00.7 --> 00:00:02.675", (0.7, 2.675)),
    ],
)
def test_short_fractions(reading, timing, times):
    assert reading(f"1\n{timing}\nhello\n", "a.srt").rows == [(*times, "hello")]


@pytest.mark.parametrize(("damaged", "line"), [("00:00:0x,500 --> 00:00:06,250\n", 6), ("", 5)])
def test_a_damaged_timing_is_reported_and_no_text_is_lost(reading, damaged, line):
    result = reading(srt(NEWS).replace("00:00:03,500 --> 00:00:06,250\n", damaged), "a.srt")
    assert [rejection.line for rejection in result.rejections] == [line]
    assert " ".join(u.text for u in result.programs[0].utterances) == " ".join(text for _, _, text in NEWS)


def test_two_recordings_in_a_file_are_not_shuffled_together(reading):
    rows = [(3 * n + shift, 3 * n + 3 + shift, f"line {n} {shift}") for shift in (0, 1) for n in range(30)]
    refusal = reading(srt(rows), "a.srt").refusal
    assert refusal.line == 122 and "start again" in refusal.reason


@pytest.mark.parametrize("height", [1, 2])
@pytest.mark.parametrize("step", [2, 7])
@pytest.mark.parametrize("rows", [NEWS, MANDARIN])
def test_captions_that_grow_on_a_rolling_screen(reading, rows, step, height):
    texts = [text for _, _, text in rows]
    screens = [
        "\n".join([*texts[max(0, n + 1 - height) : n], text[:length].strip()])
        for n, text in enumerate(texts)
        for length in range(step, len(text) + step, step)
    ]
    result = reading(vtt([(n, n + 1, screen) for n, screen in enumerate(screens)]), "a.vtt")
    assert "".join(result.texts).replace(" ", "") == "".join(texts).replace(" ", "")


def test_a_growing_caption_that_is_corrected(reading):
    screens = ["The", "The ferry", "The ferry is", "The ferry is bag", "The ferry is back", "The ferry is back today."]
    assert reading(vtt([(n, n + 1, screen) for n, screen in enumerate(screens)]), "a.vtt").rows == [(0, 6, screens[-1])]


@pytest.mark.parametrize("times", [2, 3])
def test_captions_that_are_each_sent_several_times(reading, times):
    rows = [(a + (b - a) * n / times, a + (b - a) * (n + 1) / times, text) for a, b, text in NEWS for n in range(times)]
    assert reading(srt(rows), "a.srt").rows == NEWS


def test_whispers_five_outputs_have_the_same_words(reading):
    texts = ["10:30 is the time.", "2024", '"Yes," he said.', "Q&amp;A <unk> now", *["Thanks for watching this."] * 4]
    rows = [(n, n + 1, text) for n, text in enumerate(texts)]
    outputs = {
        "a.srt": srt(rows),
        "a.vtt": vtt(rows),
        "a.txt": "\n".join(texts),
        "a.tsv": "start\tend\ttext\n" + "".join(f"{a}000\t{b}000\t{text}\n" for a, b, text in rows),
        "a.json": {"segments": [{"start": a, "end": b, "text": f" {text}"} for a, b, text in rows]},
    }
    texts[3] = "Q&A now"
    assert {name: reading(content, name).texts for name, content in outputs.items()} == dict.fromkeys(outputs, texts)


def test_segments_that_overlap(reading):
    assert reading(vtt(NEWS[:2]) + vtt(NEWS[:3]) + vtt(NEWS[1:]), "a.vtt").rows == NEWS


def test_each_row_of_a_rolling_screen_as_a_caption(reading):
    rows = [(start, end, line) for start, end, text in rolled(NEWS, 3) for line in text.split("\n")]
    assert reading(vtt(rows), "a.vtt").rows == NEWS
