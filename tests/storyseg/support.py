"""Invented programs with known stories, and the short way from programs to a model and to stories."""

import random
from functools import cache
from itertools import islice

import msgspec

from storyseg.analysis.document import analyse
from storyseg.evaluation import evaluate
from storyseg.fitting.fit import fit_model
from storyseg.fitting.model import Model
from storyseg.fitting.statistics import Statistics
from storyseg.program import Program, Utterance
from storyseg.readers import ReadOptions, read_paths
from storyseg.settings import Settings
from storyseg.stories import segment_document
from tests.support import TOPICS, shared

LENGTHS = (9, 12, 8, 10, 9)


def nouns(chance, count):
    """Words that no lexicon has count as nouns."""
    return ["".join(chance.choices("bkmprtz", k=7)) + "on" for _ in range(count)]


def spoken(texts, name="p", seconds=6.0, pauses=None, **fields):
    """A program of utterances that each take `seconds`, or have no times. `pauses` gives the silence before each."""
    utterances, clock = [], 0.0
    for text, pause in zip(texts, pauses or [0] * len(texts), strict=True):
        clock += pause
        utterances.append(Utterance(text, clock, clock + seconds) if seconds else Utterance(text))
        clock += seconds or 0
    return Program(name, utterances, **fields)


def newscast(name, lengths=LENGTHS, sign_off=None, language="en", pause=0, **fields):
    """Labelled stories of `lengths` sentences. Neighbours share no noun, and `pause` seconds part them."""
    chance, texts, starts = random.Random(name), [], []
    for index, length in enumerate(lengths):
        starts.append(len(texts))
        if language == "en":
            topic = nouns(chance, 9)
            texts += [
                "The {} and {} of {} are with {}, {} or {}.".format(*chance.sample(topic, 6)) for _ in range(length)
            ]
        else:
            topic = " ".join(TOPICS[index % 5 :: 5]).split()
            texts += ["{}和{}的{}都与{}、{}或{}有关。".format(*chance.sample(topic, 6)) for _ in range(length)]
        texts += [sign_off] if sign_off else []
    pauses = [pause * (index in starts[1:]) for index in range(len(texts))]
    return spoken(texts, name, pauses=pauses, language=language, story_starts=starts, **fields)


def texts_of(program):
    return [utterance.text for utterance in program.utterances]


def changed(program, **fields):
    return msgspec.structs.replace(program, **fields)


def analysed(texts, language=None, seconds=None, **settings):
    texts = [texts] if isinstance(texts, str) else texts
    return analyse(spoken(texts, seconds=seconds, language=language), Settings(**settings))


def spellings(document):
    """A document's terms, as the text has them."""
    spans = zip(document.terms.offsets, document.terms.lengths, strict=True)
    return [document.transcript.text[offset : offset + length] for offset, length in spans]


def gathered(programs, method, use_labels=False, **settings):
    statistics = Statistics(Settings(method=method, **settings), use_labels)
    for program in programs:
        statistics.add(analyse(program, statistics.settings))
    return statistics


def fitted(programs, method, use_labels=False, **settings):
    return Model.from_bytes(fit_model(gathered(programs, method, use_labels, **settings)).to_bytes())


@cache
def archive_model(method):
    """Fitted without labels on a few newscasts in each language."""
    return fitted([newscast(f"{code}-{day}", language=code) for code in ("zh", "en") for day in range(4)], method)


def segmented(program, model):
    bare = changed(program, story_starts=None, story_offsets=None, non_story_starts=None)
    return segment_document(analyse(bare, model.settings), model)


def stories(program, model):
    return segmented(program, model).stories


def starts(program, model):
    return [story.utterance_index for story in stories(program, model)]


def scores(programs, model):
    found = {
        program.program_id: [(story.utterance_index, story.char_offset) for story in stories(program, model)[1:]]
        for program in programs
    }
    return evaluate(programs, found).overall


@cache
def corpus(name, count=None):
    """The first programs of a file of real broadcasts, such as "xwlb/dev"."""
    path = shared(f"corpora/{name}.jsonl.gz")
    return list(islice(read_paths([str(path)], ReadOptions(labels=True)), count))
