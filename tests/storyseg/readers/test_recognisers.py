import json

import pytest

ROWS = [(0.5, 1.5, "The bridge reopened."), (3.0, 4.0, "Rain tonight.")]
WORDS = [(0.5, 0.75, "The"), (0.75, 1.0, "bridge"), (1.0, 1.5, "reopened."), (3.0, 3.5, "Rain"), (3.5, 4.0, "tonight.")]
SEGMENTS = [{"start": start, "end": end, "text": f" {text}"} for start, end, text in ROWS]


def whisper_cpp(rows):
    return {"transcription": [{"offsets": {"from": a * 1000, "to": b * 1000}, "text": text} for a, b, text in rows]}


def google_result(transcript, words, start="startTime", end="endTime", **more):
    listed = [{start: f"{a}s", end: f"{b}s", "word": word, **more} for a, b, word in words]
    return {"alternatives": [{"transcript": transcript, "words": listed} if transcript else {"words": listed}]}


def google(**names):
    return [google_result(ROWS[0][2], WORDS[:3], **names), google_result(ROWS[1][2], WORDS[3:], **names)]


def aws_items():
    for start, end, word in WORDS:
        timing = {"start_time": str(start), "end_time": str(end)}
        yield {"type": "pronunciation", **timing, "alternatives": [{"content": word.rstrip(".")}]}
        if word.endswith("."):
            yield {"type": "punctuation", "alternatives": [{"content": "."}]}


LAYOUTS = {
    "whisper": {"text": "unused", "language": "zh", "segments": [s | {"avg_logprob": float("nan")} for s in SEGMENTS]},
    "milliseconds": {"segments": [s | {"start": s["start"] * 1000, "end": s["end"] * 1000} for s in SEGMENTS]},
    "out of order": {"segments": SEGMENTS[::-1]},
    "bare list": SEGMENTS,
    "a segment a line": "\n".join(map(json.dumps, SEGMENTS)),
    "transformers": {"chunks": [{"timestamp": [start, end], "text": text} for start, end, text in ROWS]},
    "words only": {"words": [{"word": word, "start": start, "end": end} for start, end, word in WORDS]},
    "untimed word": {
        "word_segments": [
            {"word": w} | ({"start": a, "end": b} if a != 0.75 else {}) for a, b, w in [(0.5, 1.0, "The"), *WORDS[1:]]
        ]
    },
    "whisper.cpp": whisper_cpp(ROWS),
    "whisper.cpp tokens": whisper_cpp(
        [
            (0.5, 0.75, " The"),
            (0.75, 1, " bridge"),
            (1, 1.25, " re"),
            (1.25, 1.5, "opened"),
            (1.5, 1.5, "."),
            (3, 3.5, " Rain"),
            (3.5, 4, " tonight."),
        ]
    ),
    "funasr": [{"key": "a", "sentence_info": [{"text": t, "start": a * 1000, "end": b * 1000} for a, b, t in ROWS]}],
    "funasr stamps": {
        "text": "The bridge reopened. Rain tonight.",
        "timestamp": [[a * 1000, b * 1000] for a, b, _ in WORDS],
    },
    "google": {"results": [*google(), {"alternatives": [{}]}]},
    "google results alone": google(),
    "google operation": {"response": {"results": google(start="start_time", end="end_time")}},
    "google batch": {"results": {"a.wav": {"transcript": {"results": google(start="startOffset", end="endOffset")}}}},
    "google diarised": {"results": [*google(), google_result("", WORDS, speakerTag=1)]},
    "google diarised in the last": {"results": [google()[0], google_result(ROWS[1][2], WORDS, speakerTag=1)]},
    "google text twice": {
        "results": [*google(), google_result("The bridge reopened. Rain tonight.", WORDS, speakerTag=1)]
    },
    "google words once": {
        "results": [*(google_result(t, []) for _, _, t in ROWS), google_result("", WORDS, speakerTag=1)]
    },
    "aws": {"results": {"transcripts": [{"transcript": "unused"}], "items": list(aws_items())}},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(reading, layout):
    result = reading(LAYOUTS[layout], "a.json")
    assert result.rows == ROWS
    assert result.program.language is None


def test_long_silent_segments_are_not_taken_for_milliseconds(reading):
    segments = [{"start": 30 * n, "end": 30 * n + 30, "text": "♪"} for n in range(4)]
    assert reading({"segments": segments}, "a.json").rows[-1] == (90, 120, "♪")


def test_an_unclear_unit_is_asked_for(reading):
    document = {"segments": [{"start": 0, "end": 150, "text": "The bridge reopened."}]}
    assert "--time-unit" in reading(document, "a.json").refusal.reason
    assert reading(document, "a.json", time_unit="s").rows[0][1] == 150


def test_funasr_characters_and_several_recordings(reading):
    stamps = [[0, 200], [200, 400], [1000, 1200], [1200, 1400], [1400, 1600]]
    results = [
        {"key": "one", "text": "大 桥 通 车 ok", "timestamp": stamps},
        {"key": "two", "text": "<|zh|><|Speech|>有雨。"},
    ]
    one, two = reading(results, "a.json").programs
    assert [(u.start, u.end, u.text) for u in one.utterances] == [(0, 0.4, "大桥"), (1, 1.6, "通车 ok")]
    assert (two.program_id, two.utterances[0].text) == ("/archive/a.json#two", "有雨。")


def test_funasr_server(reading):
    sentence = {"text_seg": "大 桥 通 车", "punc": "。", "start": 430, "end": 1130}
    assert reading({"text": "大桥通车。", "stamp_sents": [sentence]}, "a.json").rows == [(0.43, 1.13, "大桥通车。")]


def test_google_keeps_chinese_punctuation(reading):
    result = google_result("大桥，通车。", [(0, 1, "大桥"), (1, 2, "通车")])
    assert reading({"results": [result]}, "a.json").rows == [(0, 2, "大桥，通车。")]


def test_whisper_cpp_tokens_that_split_a_character(reading):
    document = whisper_cpp([(0, 2, "港口大桥今天恢复通车")])
    document["transcription"][0]["tokens"] = [{"text": "@"}]
    data = json.dumps(document, ensure_ascii=False).encode().replace(b"@", "港".encode()[:2])
    assert reading(data, "a.json").texts == ["港口大桥今天恢复通车"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"segments": [\n{"start": 0,', "cut off"),
        ({"title": "a video's details"}, "neither a program record"),
        ({"segments": [{"start": 0, "end": 1}]}, "with their text"),
        ({"segments": []}, "no text"),
        ('{"text": "half \\ud83d of a pair"}', "surrogate"),
        ('{"a":' * 100_000, "nesting"),
    ],
    ids=range(6),
)
def test_refusals(reading, content, cause):
    assert cause in reading(content, "a.json").refusal.reason


@pytest.mark.parametrize(("flaw", "start"), [({"start": "n/a"}, 0.75), ({"text": " The "}, 0.5)])
def test_a_flaw_in_the_first_word_does_not_change_how_the_others_are_read(reading, flaw, start):
    words = [{"text": word, "start": round(a * 1000), "end": round(b * 1000)} for a, b, word in WORDS]
    words[0] |= flaw
    assert reading({"words": words}, "a.json").rows == [(start, *ROWS[0][1:]), ROWS[1]]
