"""One program, written in every format, gives the same stories."""

import random
import re

import msgspec
import pytest

import storyseg
from benchmarks.readers import FORMATS, IN_ENGLISH, speech
from tests.support import newscast


def in_english(text, chance, vocabulary):
    """A made-up word for each noun, in a sentence as short as a caption needs."""
    nouns = [
        vocabulary.setdefault(noun, "".join(chance.choices("abdefgiklmnoprstu", k=6)))
        for noun in re.split("和|都很重要|也有了个新的", text)
    ]
    return "the {} and {} are in a {} of {}".format(*nouns)


@pytest.mark.parametrize(("seed", "english"), [(0, False), (1, True)])
def test_the_same_stories(reading, seed, english):
    chance, vocabulary = random.Random(seed), {}
    rows, start = [], 2
    for utterance in newscast(f"evening-{seed}", stories=6)["utterances"]:
        text = "".join(filter(str.isalpha, utterance["text"]))
        rows.append((start, start + 3.2, in_english(text, chance, vocabulary) if english else text))
        start += chance.choice([4, 4, 4, 8])

    model = storyseg.fit([reading(FORMATS["table.csv"](rows), "a.csv").program], language="en" if english else "zh")

    def stories(name):
        found = storyseg.segment([reading(FORMATS[name](rows), name).program], model=model)
        return [(round(story.start_s), round(story.end_s), story.text) for story in found]

    expected = stories("records.jsonl.gz")
    names = [name for name in FORMATS if name != "plain.txt" and (english or name not in IN_ENGLISH)]
    assert len(expected) > 1
    assert [name for name in names if stories(name) != expected] == []


@pytest.mark.parametrize("name", [name for name in FORMATS if not name.endswith(".parquet")])
def test_damage_never_raises_or_breaks_the_records_promises(reading, name):
    clean = FORMATS[name](speech(6, english=True))
    chance = random.Random(name)
    for _ in range(40):
        start = chance.randrange(len(clean))
        junk = chance.choice(
            [b"", b"\n", b"-", b'"', b"\xff", b"null", b"9" * 400, b"[", b",", b"\x00", b":", b"1e999"]
        )
        result = reading(clean[:start] + junk + clean[start + chance.choice([0, 1, 3, 50, 10**6]) :], name)
        assert msgspec.json.encode(result.programs + result.rejections) != b"[]"
        assert [rejection for rejection in result.rejections if "reader failed" in rejection.reason] == []
        for program in result.programs:
            times = [(utterance.start, utterance.end) for utterance in program.utterances]
            assert set(times) == {(None, None)} or all(0 <= start <= end < 1e6 for start, end in times)
