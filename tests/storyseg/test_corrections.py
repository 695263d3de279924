import io
import random
import re
from pathlib import Path

import msgspec
import numpy as np
import opencc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyseg.corrections import Correction, place, words_around
from storyseg.corrections.anchoring import _edit_distances
from storyseg.program import Program, Utterance
from storyseg.readers import ReadOptions, read_paths
from storyseg.readers.labels import read_labels

EXAMPLES = Path(__file__).parents[2] / "examples" / "newscasts"
NAMES = ("harbour-2024-09-09", "qinglan-2024-09-09")


def corrected(program):
    rows = "".join(f"p,{index}\n" for index in program.story_starts)
    labels = read_labels(io.BytesIO(f"program_id,utterance_index\n{rows}".encode()), "labels.csv", ReadOptions())
    return msgspec.msgpack.decode(msgspec.msgpack.encode(labels.correction("p", program)), type=Correction)


def from_stories(stories):
    starts = np.cumsum([0, *map(len, stories)])[:-1].tolist()
    return Program("p", [Utterance(text) for story in stories for text in story], story_starts=starts)


@pytest.fixture(params=NAMES)
def stories(request):
    (program,) = read_paths([EXAMPLES / f"{request.param}.jsonl"])
    edges = [*program.story_starts, len(program.utterances)]
    return [[each.text for each in program.utterances[edges[n] : edges[n + 1]]] for n in range(len(edges) - 1)]


def found_again(stories, changed):
    return place(corrected(from_stories(stories)), from_stories(changed))


def test_an_unchanged_transcript_keeps_its_places(stories):
    placed = found_again(stories, stories)
    assert placed.program == from_stories(stories)
    assert (placed.lost, placed.kinds, placed.titles) == ([], None, [None] * len(stories))


@pytest.mark.parametrize(
    "change",
    [
        lambda story: [*story, "A line that the captioner had left out, which comes to light only now."],
        lambda story: story[:-1] if len(story) > 2 else story,
        lambda story: [piece for text in story for piece in (text[: len(text) // 2], text[len(text) // 2 :])],
        lambda story: [re.sub(r"[^\w\s]", "", text).upper() for text in story],
        lambda story: list(map(opencc.OpenCC("s2t").convert, story)),
    ],
    ids=["inserted", "removed", "split", "unpunctuated", "traditional"],
)
def test_starts_follow_their_words(stories, change):
    changed = list(map(change, stories))
    placed = found_again(stories, changed)
    assert (placed.program, placed.lost) == (from_stories(changed), [])


@pytest.mark.parametrize("seed", range(5))
def test_starts_are_found_through_recognition_errors(stories, seed):
    chance, letters = random.Random(seed), [each for each in "".join(stories[1]) if each.isalpha()]

    def misheard(text):
        return "".join(
            "".join(chance.sample(letters, chance.randrange(3))) if chance.random() < 0.1 else c for c in text
        )

    changed = [list(map(misheard, story)) for story in stories]
    assert found_again(stories, changed).program == from_stories(changed)


def test_starts_are_found_inside_one_long_utterance(stories):
    texts = [" ".join(story) for story in stories]
    placed = found_again(stories, [[" ".join(texts)]])
    assert placed.program.story_offsets == np.cumsum([0, *(len(text) + 1 for text in texts)])[:-1].tolist()


def test_a_story_that_lost_its_opening_starts_after_the_one_before(stories):
    longest = max(range(1, len(stories)), key=lambda n: len(stories[n]))
    changed = [story[2:] if n == longest else story for n, story in enumerate(stories)]
    assert found_again(stories, changed).program == from_stories(changed)


@pytest.mark.parametrize("gone", [0, 3, -1])
def test_a_story_that_is_gone_is_reported(stories, gone):
    changed = [story for story in stories if story is not stories[gone]]
    placed = found_again(stories, changed)
    assert placed.program == from_stories(changed)
    (line,) = placed.lost
    assert stories[gone][0][:10] in line


def test_repeats_keep_their_order(stories):
    advert = stories[2]
    stories = [stories[0], advert, advert, advert, stories[1], advert, advert, stories[3]]
    changed = [["One more line at the top.", *stories[0]], *stories[1:]]
    assert found_again(stories, changed).program == from_stories(changed)


@pytest.mark.parametrize("text", ["Nothing here is what was corrected, not a single sentence of it. " * 40, "♪", ""])
def test_nothing_is_found_in_another_transcript(stories, text):
    placed = found_again(stories, [[text]])
    assert (placed.program.story_starts, len(placed.lost)) == ([0], len(stories) - 1)


def test_words_around_cross_utterances():
    assert words_around(from_stories([["One.", "Two. Three."]]), [(1, 5)]) == [("One. Two.", "Three.")]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(0, 2), min_size=1, max_size=64), st.lists(st.integers(0, 2), max_size=90), st.booleans())
def test_edit_distances_equal_the_textbook_table(pattern, text, full):
    pattern = (pattern * 64)[:64] if full else pattern
    row = [0] * (len(text) + 1)
    for count, letter in enumerate(pattern, 1):
        above, row = row, [count]
        for at, code in enumerate(text):
            row.append(min(above[at] + (code != letter), above[at + 1] + 1, row[at] + 1))
    assert _edit_distances(np.array(pattern, np.uint16), np.array(text, np.uint16)).tolist() == row
