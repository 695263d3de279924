"""What holds for the stories of any program, by any method."""

import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from storyseg.output.tables import SCHEMAS, rejected_table, restore_program, result_tables
from storyseg.program import Program, Rejection, Utterance
from storyseg.settings import METHODS
from tests.storyseg.support import (
    archive_model,
    changed,
    fitted,
    newscast,
    segmented,
    spoken,
    stories,
    texts_of,
)

pytestmark = pytest.mark.filterwarnings("error")

SPEECH = {language: texts_of(newscast("speech", language=language)) for language in ("zh", "en")}
ODDITIES = ["", " ", "\n", "\0", "😀", "𠮷", "。", "...", "?!", ",", "、", "”", ">>", ">>> ", "'", "7", "a", "的", "İ"]
ODD_PROGRAMS = {
    "one character": spoken(["好"]),
    "one word": spoken(["Yes"], seconds=None),
    "punctuation": spoken(["...", "。", "?!"]),
    "emoji": spoken(["😀", "𠮷 😀"]),
    "nul": spoken(["\0", "It is\0 so.", "\0"]),
    "marks": spoken([">>>", ">> >>", ">>> a", ">>> b", ">>> c"]),
    "constant": spoken(["台风来了。"] * 200),
    "no nouns": spoken([f"It is {'so ' * (count % 3)}{word}." for count, word in enumerate(["not", "here"] * 20)]),
    "mostly empty": spoken(["", "", *SPEECH["en"][:3], "", " ", SPEECH["en"][30], ""]),
    "all zero": Program("p", [Utterance(text, 0, 0) for text in SPEECH["zh"]]),
    "backwards": Program("p", newscast("backwards").utterances[::-1]),
    "overlapping": Program("p", [Utterance(text, 3 * at, 900) for at, text in enumerate(SPEECH["en"])]),
    "days apart": spoken(SPEECH["zh"], pauses=[90_000] * len(SPEECH["zh"])),
}


@st.composite
def programs(draw):
    language = draw(st.sampled_from(["zh", "en"]))
    noise = st.lists(st.sampled_from(ODDITIES) | st.text(max_size=3), max_size=4).map("".join)
    speech = SPEECH[language][: draw(st.sampled_from([0, 1, 2, 5, 25, 48]))]
    texts = [text.rstrip(".。") for text in speech] if draw(st.booleans()) else speech
    joined = draw(st.sampled_from([1, 1, 4, 48]))
    texts = [" ".join(texts[first : first + joined]) for first in range(0, len(texts), joined)]
    for place, piece, inside in draw(st.lists(st.tuples(st.integers(0, 48), noise, st.booleans()), max_size=12)):
        texts[place : place + inside] = [piece + "".join(texts[place : place + inside]) + piece * inside]
    assume("".join(texts).strip())
    chance, count = np.random.default_rng(draw(st.integers(0, 9))), len(texts)
    steady = 6.0 * np.arange(count)
    starts = draw(st.sampled_from([None, steady, 0 * steady, chance.permutation(steady), steady // 30 * 30]))
    if starts is None:
        return spoken(texts, seconds=None, language=language)
    ends = starts + chance.choice([0, 2, 6, 50], count)
    speakers = chance.choice([None, "A", "B"], count)
    return Program("p", list(map(Utterance, texts, starts.tolist(), ends.tolist(), speakers, strict=False)), language)


def squeezed(texts):
    return "".join("".join(texts).split())


def check(program, model):
    result, texts = segmented(program, model), texts_of(program)
    found = result.stories
    assert [story.story_index for story in found] == list(range(len(found)))
    assert len({story.story_id for story in found}) == len(found)
    assert (found[0].utterance_index, found[0].char_offset, found[0].confidence) == (0, 0, None)
    assert np.isfinite(result.scores).all()
    for index, story in enumerate(found):
        rest = [texts[story.utterance_index][story.char_offset :], *texts[story.utterance_index + 1 :]]
        assert squeezed(rest) == squeezed(later.text for later in found[index:])
        assert story.text == story.text.strip() != ""
        assert story.title and story.title in story.text
        assert all(term in story.text and 0 < weight <= 1 for term, weight in story.terms.items())
        assert list(story.terms.values()) == sorted(story.terms.values(), reverse=True)
        if index:
            assert 0 <= story.confidence <= 1
            assert story.char_offset < max(1, len(texts[story.utterance_index]))
        opening = program.utterances[story.utterance_index]
        if opening.start is None:
            assert story.start_s is story.end_s is None
        else:
            assert opening.start <= story.start_s <= (opening.end if story.char_offset else opening.start)
            assert story.start_s <= story.end_s <= max(utterance.end for utterance in program.utterances)

    tables = result_tables([result])
    assert tables["boundaries"].num_rows + 1 == tables["stories"].num_rows == len(found)
    restored = restore_program(tables["programs"].to_pylist()[0], tables["stories"]["text"].to_pylist())
    for before, after in zip(program.utterances, restored.utterances, strict=True):
        assert (after.text.split(), after.start, after.end) == (before.text.split(), before.start, before.end)


@settings(max_examples=120)
@given(programs())
def test_any_program_is_covered_once_and_in_order(program):
    for method in METHODS:
        check(program, archive_model(method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("use_labels", [False, True])
def test_an_archive_of_odd_programs_can_be_fitted(method, use_labels):
    archive = [
        changed(program, program_id=name, story_starts=sorted({0, len(program.utterances) // 2}))
        for name, program in ODD_PROGRAMS.items()
    ]
    model = fitted(archive, method, use_labels)
    for program in archive:
        check(program, model)


@pytest.mark.parametrize("method", ["fused", "chains"])
@pytest.mark.parametrize("name", ODD_PROGRAMS)
def test_an_odd_program_can_be_its_own_archive(method, name):
    check(ODD_PROGRAMS[name], fitted([ODD_PROGRAMS[name]], method))


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_story_that_starts_inside_a_long_segment_is_cut_there(language):
    program = newscast("segments", language=language)
    texts = texts_of(program)
    segments = spoken([" ".join(texts[first : first + 4]) for first in range(0, len(texts), 4)], seconds=24)
    found = stories(segments, archive_model("chains").with_settings(story_length=58))
    expected = [(at // 4, sum(len(text) + 1 for text in texts[at // 4 * 4 : at])) for at in program.story_starts]
    assert [(story.utterance_index, story.char_offset) for story in found] == expected
    assert [story.start_s for story in found] == pytest.approx([6 * at for at in program.story_starts], abs=1)
    assert all(story.end_s <= following.start_s for story, following in pairwise(found))


def test_a_story_lasts_until_its_latest_utterance_ends():
    program = Program("p", [Utterance("The storm is over.", 0, 30), Utterance("Yes.", 10, 11)])
    assert [(story.start_s, story.end_s) for story in stories(program, archive_model("pause"))] == [(0, 30)]


def test_a_story_keeps_its_id_through_a_correction_elsewhere():
    program, model = newscast("ids", pause=3), archive_model("pause")
    before = [story.story_id for story in stories(program, model)]
    shorter = changed(program, utterances=program.utterances[program.story_starts[1] :])
    assert [story.story_id for story in stories(shorter, model)] == before[1:]
    assert not {story.story_id for story in stories(changed(program, program_id="other"), model)} & set(before)


def test_key_terms_and_titles_name_the_subject_and_not_the_show():
    texts = [
        "Good evening from the studio.",
        "A Volcano has erupted on the island.",
        "The volcano sent ash over the studio.",
        "Ash from the volcano is still falling.",
        "Back in the studio, the bank has cut its rate.",
        "The bank told the studio that loans will be cheaper.",
    ]
    volcano, bank = stories(spoken(texts, pauses=[0, 0, 0, 0, 3, 0]), archive_model("pause"))
    assert [next(iter(story.terms)) for story in (volcano, bank)] == ["Volcano", "bank"]
    assert "volcano" not in volcano.terms
    assert "volcano" in volcano.title.lower()
    assert "bank" in bank.title


@pytest.mark.parametrize("texts", [["", "好的。"], ["", "，好的。"], ["", "\u3000", "、 好的。"], [">> 好的。"]])
def test_a_story_without_terms_has_words_for_a_title(texts):
    (story,) = stories(spoken(texts, language="zh"), archive_model("pause"))
    assert story.title == "好的"


def test_rows_carry_their_own_programs_fields():
    about = {"series": "evening", "aired_at": "2024-01-05", "source": "a.jsonl"}
    timed = newscast("timed", (3, 4), pause=3, metadata={"频道": [1, None]}, **about)
    model = archive_model("pause")
    tables = result_tables([segmented(each, model) for each in (timed, spoken(["你好。"], "bare", None))])
    *_, second, bare = tables["stories"].to_pylist()
    assert (
        second.items() >= (about | {"language": "en", "start_s": 21, "end_s": 45, "model_id": model.model_id}).items()
    )
    assert json.loads(second["metadata"]) == timed.metadata
    assert bare.items() >= {"program_id": "bare", "language": "zh", "metadata": None, "start_s": None}.items()
    (boundary,) = tables["boundaries"].to_pylist()
    assert boundary.items() >= {"program_id": "timed", "utterance_index": 3, "char_offset": 0, "time_s": 21}.items()


def test_empty_tables_keep_their_schemas():
    for name, table in (result_tables([]) | {"rejected": rejected_table([])}).items():
        assert (table.num_rows, table.schema) == (0, SCHEMAS[name])
    assert rejected_table([Rejection("a.srt", 3, None, "why")]).to_pylist() == [
        {"source": "a.srt", "line": 3, "program_id": None, "reason": "why", "run_id": None}
    ]
