"""A person's stories outrank the model's."""

import csv
import random
from dataclasses import fields

import pytest

import storyseg
from storyseg.analysis.document import analyse
from storyseg.corrections import Correction, Start, words_around
from storyseg.stories import segment_document
from tests.storyseg.support import archive_model, changed, newscast

pytestmark = pytest.mark.filterwarnings("error::storyseg.InputWarning")
PROGRAMS = [newscast(f"day-{day}") for day in range(3)]


def labels_file(folder, *rows):
    with (folder / "labels.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("program_id", "utterance_index", "char_offset", "kind", "title"), *rows])
    return folder / "labels.csv"


def correction_at(program, places):
    words = words_around(program, places)
    return Correction([Start(*at, None, None, *around) for at, around in zip(places, words, strict=True)])


def corrected(program, correction):
    model = archive_model("fused")
    return segment_document(analyse(program, model.settings), model, correction=correction)


def test_labelled_programs_get_exactly_their_stories_and_no_other_changes(tmp_path):
    rows = [("day-1", 0, 0, "advert", ""), ("day-1", 2, 4, "story", "Typed by hand"), ("day-1", 30, 0, "story", "")]
    before, after = storyseg.segment(PROGRAMS), storyseg.segment(PROGRAMS, labels=labels_file(tmp_path, *rows))
    own = [story for story in after if story.program_id == "day-1"]
    assert [(story.utterance_index, story.char_offset, story.kind, story.confidence) for story in own] == [
        (0, 0, "non_story", None),
        (2, 4, "story", 1),
        (30, 0, "story", 1),
    ]
    assert own[1].title == "Typed by hand" != own[2].title != ""
    assert own[0].text.endswith(". The") and all(story.corrected for story in own)
    others = [story for story in after if not story.corrected]
    assert others == [story for story in before if story.program_id != "day-1"]


@pytest.mark.parametrize("seed", range(12))
def test_a_start_may_lie_anywhere(seed):
    chance, program = random.Random(seed), newscast("any", (3, 3), language=("en", "zh")[seed % 2])
    every = [(i, at) for i, each in enumerate(program.utterances) for at, mark in enumerate(each.text) if mark != " "]
    places = sorted({(0, 0), *chance.sample(every, chance.choice([0, 3, 40]))})
    stories = corrected(program, correction_at(program, places)).stories
    assert [(story.utterance_index, story.char_offset) for story in stories] == places
    spoken = "".join(each.text for each in program.utterances).replace(" ", "")
    assert "".join(story.text for story in stories).replace(" ", "") == spoken


def test_a_story_without_text_is_left_out():
    program = newscast("gap", (3, 3))
    program.utterances[2].text = ""
    stories = corrected(program, correction_at(program, [(0, 0), (2, 0), (3, 0)])).stories
    assert [story.utterance_index for story in stories] == [0, 3]


def test_a_start_that_cannot_be_placed_is_reported():
    program = PROGRAMS[0]
    correction = correction_at(program, [(0, 0), (9, 0), (21, 0), (44, 0)])
    result = corrected(changed(program, utterances=program.utterances[:33], story_starts=None), correction)
    assert ([story.utterance_index for story in result.stories], len(result.lost)) == ([0, 9, 21], 1)
    other = corrected(PROGRAMS[1], correction)
    assert not other.corrected and "the model cut it" in other.lost[0]
    assert other.stories == corrected(PROGRAMS[1], None).stories


def test_labels_that_do_not_fit_their_program_are_reported(tmp_path):
    labels, rejected = labels_file(tmp_path, ("day-0", 9999, 0, "", "")), []
    assert storyseg.segment(PROGRAMS, labels=labels, rejected=rejected) == storyseg.segment(PROGRAMS)
    assert [each.program_id for each in rejected] == ["day-0"]


@pytest.mark.parametrize("function", [storyseg.fit, storyseg.segment])
def test_labels_that_match_no_program_are_a_wrong_call(tmp_path, function):
    with pytest.raises(storyseg.UsageError, match="match no program"):
        function(PROGRAMS, labels=labels_file(tmp_path, ("elsewhere", 3, 0, "", "")))


def test_pandas_gives_a_column_for_each_field():
    pandas = pytest.importorskip("pandas")
    program = changed(PROGRAMS[0], series="noon", aired_at="2024-09-09", metadata={"tape": 7})
    table = pandas.DataFrame(storyseg.segment(program, model=archive_model("fused")))
    assert list(table.columns) == [field.name for field in fields(storyseg.Story)]
    about = table[["series", "aired_at", "language", "metadata", "corrected"]]
    assert about.iloc[1].tolist() == ["noon", "2024-09-09", "en", {"tape": 7}, False]
