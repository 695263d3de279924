import io

import docx
import pytest

TURNS = [
    (1, 4, "Ann Lee", "Good evening, the news is at 10:30 tonight."),
    (4, 9, "Bo Chen", "The ferry strike ended this morning."),
    (9, 13, "Ann Lee", "Crews will return to work on Friday."),
    (13, 16, "Bo Chen", "Rain is expected along the coast."),
]
NAMED = {
    "Otter": "{name}  0:{a:02}  \n{text}\n",
    "Teams": "{name}   0:{a:02}\n{text}",
    "Teams, older": "0:0:{a}.0 --> 0:0:{b}.0\n{name}\n{text}",
    "Teams, copied": "{name}\n0:{a:02}\n{text}",
    "from a web page": "{name}\xa0\xa00:{a:02}\n{text}",
    "in words": "{name} 0 minutes {a} seconds\n{text}",
    "seconds after the name": "{name} [{a}.0 - {b}.0]: {text}",
    "one space": "{name} 00:{a:02}\n{text}\n",
    "Rev": "{name} (00:{a:02}):\n{text}\n",
    "Rev, older": "{name}: (00:{a:02})\n{text}\n",
    "Rev, one line": "{name} (00:00:{a:02}): {text}",
    "Rev AI": "{name}    00:00:{a:02}    {text}",
    "Temi": "{name}: 00:{a:02} {text}",
    "Sonix": "{name}: [00:00:{a:02}] {text}\n",
    "Trint": "[00:00:{a:02}] {name}: {text}\n",
    "Happy Scribe": "[00:00:{a:02}.000] - {name}\n{text}\n",
    "Zoom": "[{name}] 00:00:{a:02}\n{text}\n",
    "Zoom captions": "{n}\n00:00:{a:02}.000 --> 00:00:{b:02}.000\n{name}: {text}\n",
    "Gong": "0:{a:02} | {name}\n{text}\n",
    "Premiere": "00;00;{a:02};00 - 00;00;{b:02};00\n{name}\n{text}\n",
    "name below": "00:00:{a:02}\n{name}:\n{text}\n",
    "both in brackets": "[{name} 00:{a:02}]: {text}",
    "each in brackets": "[00:{a:02}] [{name}] {text}",
    "tabs": "00:00:{a:02}\t{name}\t{text}",
    "range after the name": "{name} [00:00:{a:02} - 00:00:{b:02}]: {text}",
    "f4": "#00:00:{a:02}-0# {name}: {text}",
    "Descript": "[00:00:{a:02}] **{name}:** {text}\n",
    "Markdown": "**{name}** *(00:{a:02})*\n\n> {text}\n",
    "Markdown headings": "### {name} [00:{a:02}]\n\n{text}\n",
}
UNNAMED = {
    "YouTube": "0:{a:02}\n{text}",
    "YouTube, read aloud": "0:{a:02}{a} seconds{text}",
    "bare": "0:{a:02} {text}",
    "dash": "00:00:{a:02} - {text}",
    "parentheses": "(0:{a:02}) {text}",
    "full width": "【00:{a:02}】{text}",
    "TMP": "00:00:{a:02}:{text}",
    "faster-whisper": "[{a}.00s -> {b}.00s]  {text}",
    "seconds": "[{a}.00 - {b}.00] {text}",
    "one number": "[{a}.0] {text}",
    "Audacity": "{a}.000000\t{b}.000000\t{text}",
    "milliseconds": "{a}000 {b}000 {text}",
    "Tencent": "[0:{a}.000,0:{b}.000,0]  {text}",
    "CCExtractor": "00:00:{a:02},000|00:00:{b:02},000|CC1|RU2|{text}",
    "CCExtractor, plain": "00:00:{a:02},000|00:00:{b:02},000|POP| {text}",
    "enhanced LRC": "[00:{a:02}.00]<00:{a:02}.00>{text}\n[00:{b:02}.00]",
    "SubViewer": "00:00:{a:02}.00,00:00:{b:02}.00\n{text}\n",
    "Avid": "10:00:{a:02}:00 10:00:{b:02}:00\n{text}\n",
    "Spruce": "00:00:{a:02}:00 , 00:00:{b:02}:00 , {text}",
    "numbered": "{n}\n00:00:{a:02} - 00:00:{b:02}\n{text}\n",
    "numbered rows": "{n}\t00:00:{a:02}:00\t00:00:{b:02}:00\t{text}",
    "two brackets": "[00:{a:02}] - [00:{b:02}] {text}",
    "links": "- [00:{a:02}](https://example.org/v?t={a}) {text}",
    "MPL2": "[{a}0][{b}0]{text}",
    "one number and a tab": "{a}.00\t{text}",
    "units": "[0m{a}s] {text}",
}


def written(layout):
    return "\n".join(
        layout.format(n=n, a=a, b=b, name=name, text=text) for n, (a, b, name, text) in enumerate(TURNS, 1)
    )


def heard(result):
    return [(utterance.start, utterance.speaker, utterance.text) for utterance in result.program.utterances]


@pytest.mark.parametrize("title", ["", "Evening News\nJanuary 5, 2024, 7:00PM\nDuration: 12:34\n\n"], ids=["", "title"])
@pytest.mark.parametrize("layout", NAMED | UNNAMED)
def test_layouts(reading, layout, title):
    form = (NAMED | UNNAMED)[layout]
    result = reading(title + written(form) + "\n", "a.txt")
    assert heard(result) == [(a, name if layout in NAMED else None, text) for a, _, name, text in TURNS]
    assert "{b" not in form or [end for _, end, _ in result.rows] == [b for _, b, _, _ in TURNS]


def test_mandarin(reading):
    content = "发言人1 00:01\n各位观众晚上好。\n\n王芳 00:04\n渡轮今天恢复运营。\n票价不变。\n"
    assert [row[1:] for row in heard(reading(content, "a.txt"))] == [
        ("发言人1", "各位观众晚上好。"),
        ("王芳", "渡轮今天恢复运营。"),
        ("王芳", "票价不变。"),
    ]


def test_times_inside_a_paragraph_and_notices(reading):
    content = "Ann Lee started transcription\n[00:00:01] The ferry is [00:01:00] back [inaudible 00:01:02].\n"
    result = reading(content + "Transcribed by https://otter.ai\n", "a.txt")
    assert heard(result) == [(1, None, "The ferry is"), (60, None, "back [inaudible].")]


def test_markdown(reading):
    content = "---\ntitle: News\n---\n# Evening\n\n**Ann Lee:** The *ferry* is [back](a.html).\n\n**Bo Chen:** Rain.\n"
    assert heard(reading(content, "a.md")) == [(None, "Ann Lee", "The ferry is back."), (None, "Bo Chen", "Rain.")]
    table = "| Time | Speaker | Text |\n|---|---|---|\n" + written("| 00:{a:02} | {name} | {text} |")
    assert heard(reading(table, "a.md")) == [(a, name, text) for a, _, name, text in TURNS]


@pytest.mark.parametrize("in_table", [False, True])
def test_word_documents(reading, in_table):
    document, sink = docx.Document(), io.BytesIO()
    document.add_heading("What was said?")
    table = document.add_table(0, 3)
    for a, _, name, text in TURNS:
        if in_table:
            for cell, words in zip(table.add_row().cells, (f"{name}:", f"00:{a:02}", text), strict=True):
                cell.text = words
        else:
            document.add_paragraph(f"\n{name}   0:{a:02}\n{text}")
    document.save(sink)
    assert heard(reading(sink.getvalue(), "a.bin")) == [(a, name, text) for a, _, name, text in TURNS]
    assert "cut off" in reading(sink.getvalue()[:9000], "a.docx").refusal.reason


@pytest.mark.parametrize(
    "lines",
    [
        ["Good evening.", "10:30 is when the ferry leaves.", "It is back by noon.", "Rain is due.", "Good night."],
        ["JOIN US AT 6:30", "FOR THE NEWS", "AND THEN", "AGAIN AT 11:00", "FOR THE SPORT", "AND", "THE WEATHER."],
        ["2024 was a record year.", "30 40 people came.", "1990s music is back.", "The score was 3:2."],
        ["Update: the ferry is back.", "Warning: rain is due.", "他说：很好。", "他说：再见。"],
    ],
)
def test_speech_that_only_looks_timed_or_labelled(reading, lines):
    assert reading("\n".join(lines), "a.txt").rows == [(None, None, line) for line in lines]


@pytest.mark.parametrize(
    ("layout", "kind"),
    [
        ("and then {text} @ 00:00:{a:02}.000 conf 0.9", "time stamps"),
        ("{{{a}0}}{{{b}0}}{text}", "markup"),
        ('<cue at="{a}">{text}</cue>', "markup"),
        ("{{'start': {a}, 'text': '{text}'}}", "markup"),
    ],
)
def test_text_that_is_still_full_of_marks_is_refused_with_its_line(reading, layout, kind):
    refusal = reading("Evening News\n" + written(layout), "a.txt").refusal
    assert refusal.line == 2 and kind in refusal.reason and ".txt" not in refusal.reason


@pytest.mark.parametrize("label", ["[SPEAKER_0{}]: ", "Speaker {}: ", "(speaker {}) ", "spk_{}: ", "说话人{}："])
@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a.json"])
def test_a_recognisers_marks_go_in_every_format(reading, label, name):
    texts = [
        f"{label.format(0)}<|en|>The <unk> ferry\u200b",
        "is back. [music]",
        f"{label.format(1)}Rain. [BLANK_AUDIO]",
    ]
    content = {
        "a.txt": "\n".join(texts),
        "a.tsv": "text\n" + "\n".join(texts),
        "a.json": {"program_id": "a", "utterances": [{"text": text} for text in texts]},
    }[name]
    result = reading(content, name)
    first, second, third = (utterance.speaker for utterance in result.program.utterances)
    assert result.texts == ["The ferry", "is back. [music]", "Rain."] and first == second != third


@pytest.mark.parametrize("layout", ["00:00:0{n}:00 - 00:00:0{n}:20\n{name}\n", "[00:0{n}] {name}: "])
def test_roles_in_lower_case_and_long_turns(reading, layout):
    turns = [
        layout.format(n=n, name=name) + f"Turn {n}.\n" + "And so on, at length.\n" * 9
        for n, name in enumerate(["host", "guest"] * 2)
    ]
    utterances = reading("".join(turns), "a.txt").program.utterances
    assert [(u.speaker, u.text[:7]) for u in utterances if "Turn" in u.text][2:] == [
        ("host", "Turn 2."),
        ("guest", "Turn 3."),
    ]


@pytest.mark.parametrize("layout", ["[2024-01-05 19:00:{a:02}] {text}", "[{name}] 19:00:{a:02}\n{text}"])
def test_times_of_day_count_from_the_first(reading, layout):
    assert [(start, text) for start, _, text in reading(written(layout), "a.txt").rows] == [
        (a - 1, text) for a, _, _, text in TURNS
    ]


def test_a_time_that_closes_each_paragraph(reading):
    rows = reading(written("{text} #00:00:{b:02}-0#"), "a.txt").rows
    assert rows[1:] == [(a, b, text) for a, b, _, text in TURNS[1:]]
