import pytest

CTM = """;; two recordings
eve_20240105 1 0.50 0.25 the 0.9
eve_20240105 1 * * <ALT_BEGIN>
eve_20240105 1 0.75 0.25 bridge(2)
eve_20240105 1 * * <ALT>
eve_20240105 1 0.75 0.25 fridge
eve_20240105 1 * * <ALT_END>
noon 1 0.00 0.50 大桥
eve_20240105 1 1.00 1.00 <sil>
eve_20240105 1 2.00 0.50 rain
noon 1 0.50 0.50 通车
"""


def rows(program):
    return [(utterance.start, utterance.end, utterance.text) for utterance in program.utterances]


def test_ctm_recordings_are_programs_and_pauses_end_utterances(reading):
    evening, noon = reading(CTM, "a.ctm").programs
    assert rows(evening) == [(0.5, 1.0, "the bridge"), (2.0, 2.5, "rain")]
    assert rows(noon) == [(0.0, 1.0, "大桥通车")]
    assert (evening.program_id, evening.aired_at) == ("/archive/a.ctm#eve_20240105", "2024-01-05")


def test_speech_without_pauses_is_still_divided(reading):
    result = reading("".join(f"a 1 {n}.0 1.0 word\n" for n in range(100)), "ctm")
    assert [end - start for start, end, _ in result.rows] == [20] * 5


def test_a_bad_row_costs_only_itself(reading):
    result = reading("a 1 0 1 before\na 1 x 1 bad\na 1\na 1 1 1 after\n", "a.ctm")
    assert [rejection.line for rejection in result.rejections] == [2, 3]
    assert rows(result.programs[0]) == [(0, 2, "before after")]


@pytest.mark.parametrize("name", ["a.stm", "a.stm.txt"])
def test_stm(reading, name):
    content = (
        "a 2 bo 3.0 4.0 <o,f0,male> { um / uh } rain { @ / er } (%cough)\n"
        "a 1 ann 0.0 1.0 the bridge\n"
        "a 1 gap 1.0 3.0 <o,,unknown> ignore_time_segment_in_scoring\n"
    )
    result = reading(content, name)
    assert result.rows == [(0, 1, "the bridge"), (3, 4, "um rain (%cough)")]
    assert [utterance.speaker for utterance in result.program.utterances] == ["ann", "bo"]
