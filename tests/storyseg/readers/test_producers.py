"""The same speech, in the JSON of each producer."""

# ruff: noqa: E501

import json

import pytest

ROWS = [(0.5, 1.5, "The bridge reopened."), (3.0, 4.0, "Rain tonight.")]
WORDS = [(0.5, 0.75, "The"), (0.75, 1.0, "bridge"), (1.0, 1.5, "reopened."), (3.0, 3.5, "Rain"), (3.5, 4.0, "tonight.")]
BARE = [(a, b, word.rstrip(".")) for a, b, word in WORDS]
WHOLE = "The bridge reopened. Rain tonight."


def listed(rows, names="start end text", scale=1, length=False, **more):
    return [
        dict(zip(names.split(), (a * scale, (b - a * length) * scale, text), strict=True)) | more for a, b, text in rows
    ]


def one_a_line(values):
    return "\n".join(map(json.dumps, values))


def rev_elements(words):
    for a, b, word in words:
        yield {"type": "text", "value": word.rstrip("."), "ts": a, "end_ts": b}
        yield {"type": "punct", "value": "." if word.endswith(".") else " "}


def speechmatics():
    for a, b, word in WORDS:
        yield {
            "type": "word",
            "start_time": a,
            "end_time": b,
            "alternatives": [{"content": word.rstrip("."), "speaker": "S1"}],
        }
        if word.endswith("."):
            yield {
                "type": "punctuation",
                "start_time": b,
                "end_time": b,
                "alternatives": [{"content": ".", "speaker": "S1"}],
            }


def iflytek(a, b, text):
    pieces = [{"cw": [{"w": piece}, {"w": "other"}], "wb": 1, "we": 2} for piece in (text[:4], text[4:])]
    return {
        "json_1best": json.dumps(
            {"st": {"bg": f"{a * 1000:.0f}", "ed": f"{b * 1000:.0f}", "rl": "1", "rt": [{"ws": pieces}]}}
        )
    }


def deepgram_words(words):
    return [
        each | {"word": each["punctuated_word"].lower(), "speaker": 0}
        for each in listed(words, "start end punctuated_word")
    ]


WITH_SPEAKERS = {
    "AssemblyAI": {
        "text": WHOLE,
        "words": listed(WORDS, scale=1000, speaker="A"),
        "utterances": listed(ROWS, scale=1000, speaker="A", words=[]),
        "entities": listed(WORDS[1:2], scale=1000),
    },
    "Deepgram": {"results": {"channels": [{"alternatives": [{"transcript": WHOLE, "words": deepgram_words(WORDS)}]}]}},
    "Deepgram paragraphs": {
        "results": {"channels": [{"alternatives": [{"transcript": WHOLE, "paragraphs": {"paragraphs": [
            {"speaker": 0, "start": 0.5, "end": 4, "sentences": listed(ROWS)}
        ]}}]}]}
    },
    "Deepgram stream": one_a_line(
        {"start": 0, "duration": 2, "is_final": final, "channel": {"alternatives": [{"transcript": "x", "words": deepgram_words(words)}]}}
        for final, words in [(False, WORDS[:2]), (True, WORDS[:3]), (False, WORDS[3:4]), (True, WORDS[3:])]
    ),
    "Azure batch": {
        "duration": "PT4.12S",
        "combinedRecognizedPhrases": [{"channel": 0, "display": WHOLE}],
        "recognizedPhrases": [
            {"channel": channel, "speaker": 1, "offset": f"PT{a}S", "duration": "PT1S", "offsetInTicks": a * 1e7,
             "durationInTicks": 1e7, "nBest": [{"lexical": text.lower(), "display": text}, {"display": "no"}]}
            for channel in (0, 1) for a, _, text in ROWS
        ],
    },
    "Azure fast": {"combinedPhrases": [{"text": WHOLE}], "phrases": listed(ROWS, "offsetMilliseconds durationMilliseconds text", 1000, True, speaker=1)},
    "Azure Video Indexer": {"videos": [{"insights": {"transcript": [
        {"text": text, "speakerId": 1, "instances": [{"start": f"0:00:0{a}", "end": f"0:00:0{b}"}]} for a, b, text in ROWS
    ]}}]},
    "Rev": {"monologues": [{"speaker": n, "elements": list(rev_elements(w))} for n, w in enumerate((WORDS[:3], WORDS[3:]))]},
    "Speechmatics": {"format": "2.9", "job": {"duration": 4}, "results": list(speechmatics())},
    "IBM Watson": {
        "results": [{"final": True, "alternatives": [{"transcript": WHOLE, "timestamps": [[w, a, b] for a, b, w in WORDS]}]}],
        "speaker_labels": listed(WORDS, "from to final", speaker=1),
    },
    "ElevenLabs": {"text": WHOLE, "words": listed([x for a, b, w in WORDS for x in ((a, b, w), (b, b, " "))], speaker_id="speaker_0")},
    "Gladia": {"result": {"transcription": {"utterances": listed(ROWS, speaker=0)}, "translation": {"utterances": listed([(0, 4, WHOLE * 2)])}}},
    "Podcast Index": {"version": "1.0.0", "segments": listed(ROWS, "startTime endTime body", speaker="Ann")},
    "Alibaba Model Studio": {"transcripts": [{"channel_id": 0, "text": WHOLE, "sentences": listed(ROWS, "begin_time end_time text", 1000, speaker_id=0)}]},
    "Alibaba file transcription": {"Result": {"Sentences": listed(ROWS, "BeginTime EndTime Text", 1000, ChannelId=0, SpeakerId="1")}},
    "Alibaba Tingwu": {"Transcription": {"Paragraphs": [{"SpeakerId": "1", "Words": listed(WORDS, "Start End Text", 1000)}]}},
    "Tencent": {"Response": {"Data": {"Result": "[0:0.500,0:1.500] x", "ResultDetail": listed(ROWS, "StartMs EndMs FinalSentence", 1000, SpeakerId=0, Words=[{"Word": "x", "OffsetStartMs": 0}])}}},
    "iFlytek": {"content": {"orderResult": json.dumps({"lattice": [iflytek(*row) for row in ROWS]})}},
    "iFlytek, older": {"ok": 0, "data": json.dumps(listed(ROWS, "bg ed onebest", 1000, speaker="1"))},
    "Volcengine": {"result": {"text": WHOLE, "utterances": listed(ROWS, "start_time end_time text", 1000, additions={"speaker": "1"})}},
}  # fmt: skip
WITHOUT = {
    "OpenAI words": {"text": WHOLE, "duration": 4.0, "words": listed(BARE, "start end word")},
    "Azure SDK": [each | {"RecognitionStatus": "Success"} for each in listed(ROWS, "Offset Duration DisplayText", 10**7, True)],
    "Vosk": "".join(json.dumps(each, indent=2) for each in [
        {"partial": "the"}, {"result": listed(WORDS[:3], "start end word"), "text": ROWS[0][2]}, {"text": ""},
        {"result": listed(WORDS[3:], "start end word"), "text": ROWS[1][2]},
    ]),
    "Vosk transcriber": {"schemaVersion": "2.0", "monologues": [{"speaker": {}, "start": 0, "end": 4, "terms": listed(WORDS)}], "text": [WHOLE]},
    "NeMo manifest": one_a_line(listed(ROWS, "offset duration pred_text", 1, True, audio_filepath="a.wav", text="")),
    "NeMo stamps": {"text": WHOLE, "timestamp": {"word": listed(WORDS, "start end word"), "segment": listed(ROWS, "start end segment", start_offset=7)}},
    "Gentle": {"transcript": WHOLE, "words": listed(BARE, "start end word", startOffset=0, phones=[{"duration": 0.1}])},
    "Soniox": {"text": WHOLE, "tokens": listed([(0.5, 1, "The"), (1, 1.2, " br"), (1.2, 1.3, "idge"), (1.3, 1.5, " reopened."), (3, 3.5, " Rain"), (3.5, 4, " tonight.")], "start_ms end_ms text", 1000)},
    "Baidu": {"tasks_info": [{"task_result": {"result": [WHOLE], "detailed_result": listed([(a, b, [t]) for a, b, t in ROWS], "begin_time end_time res", 1000)}}]},
    "Huawei": {"segments": [{"start_time": a * 1000, "end_time": b * 1000, "result": {"text": text}} for a, b, text in ROWS]},
    "YouTube json3": {"events": [{"tStartMs": 0, "dDurationMs": 9000, "id": 1}, *(
        event for a, _, text in ROWS for event in (
            {"tStartMs": a * 1000, "dDurationMs": 1000, "segs": [{"utf8": text[:3]}, {"utf8": text[3:], "tOffsetMs": 200}]},
            {"tStartMs": a * 1000 + 900, "aAppend": 1, "segs": [{"utf8": "\n"}]},
        )
    )]},
    "youtube-transcript-api": listed([(a, b, text.replace(" ", "\n", 1)) for a, b, text in ROWS], "start duration text", 1, True),
    "whisper.cpp bindings": listed(ROWS, "t0 t1 text", 100),
    "bare rows": [list(row) for row in ROWS],
    "numbered keys": {"cues": dict(enumerate(listed(ROWS)))},
    "a record in milliseconds": {"program_id": "a", "utterances": listed(ROWS, scale=1000)},
    "first word disagrees": {"segments": [
        {"start": 0, "end": 1.5, "text": ROWS[0][2], "words": listed(WORDS[:3], "start end word")},
        {"start": 1.5, "end": 4, "text": ROWS[1][2], "words": listed(WORDS[3:], "start end word")},
    ]},
    "words timed from their sentence": {"segments": listed(ROWS, words=[{"start": 0.0, "word": "x"}])},
}  # fmt: skip


@pytest.mark.parametrize("producer", WITH_SPEAKERS | WITHOUT)
def test_producers(reading, producer):
    document = (WITH_SPEAKERS | WITHOUT)[producer]
    result = reading(document, "a.jsonl" if isinstance(document, str) else "a.json")
    assert result.rows == ROWS
    assert {bool(utterance.speaker) for utterance in result.program.utterances} == {producer in WITH_SPEAKERS}


def test_a_long_turn_is_read_from_its_words(reading):
    words = [(a + 5 * n, b + 5 * n, word) for n in range(20) for a, b, word in WORDS]
    turn = listed([(0.5, 99, " ".join([WHOLE] * 20))], scale=1000, words=listed(words, scale=1000))
    assert reading({"utterances": turn}, "a.json").rows[:2] == ROWS


def test_tokens_with_a_list_of_times(reading):
    document = {"text": "The bridge", "tokens": [" The", " br", "idge"], "timestamps": [0.5, 0.6, 0.7]}
    assert reading(document, "a.json").rows == [(0.5, 0.7, "The bridge")]


def test_a_manifest_of_two_recordings(reading):
    rows = [row for path in ("x/a.wav", "x/b.wav") for row in listed(ROWS, "offset duration text", audio_filepath=path)]
    programs = reading(one_a_line(rows), "m.json").programs
    assert [program.program_id for program in programs] == ["/archive/m.json#a", "/archive/m.json#b"]
