"""Rearrange labelled programs into archives of other kinds, so that the starter weights meet more than a few shows."""

import re
import string
from collections import Counter
from collections.abc import Callable
from itertools import accumulate, pairwise, repeat
from typing import NamedTuple

import msgspec
import numpy as np

from storyseg.analysis.document import analyse
from storyseg.program import Program, Utterance
from storyseg.settings import Settings

_SENTENCE_END = re.compile(r"[.!?。！？]\W*$")
_PUNCTUATION = re.compile(r"[^\w\s']")


class Piece(NamedTuple):
    """A story, or an advert or the like, as sentences of one or more lines each."""

    sentences: list[list[str]]
    non_story: bool = False

    @property
    def seconds(self) -> float:
        text = "".join(line for sentence in self.sentences for line in sentence)
        return len(text) / (18 if text[:40].isascii() else 5.5)

    def cut_to(self, seconds: float) -> Piece:
        ends = list(accumulate(Piece([sentence]).seconds for sentence in self.sentences))
        return Piece(self.sentences[: 1 + np.searchsorted(ends, seconds)], self.non_story)


Show = list[Piece]
Style = Callable[[list[Show], np.random.Generator], list[Show]]


def take_apart(program: Program) -> Show:
    texts = [utterance.text for utterance in program.utterances]
    punctuated = np.mean([bool(_SENTENCE_END.search(text)) for text in texts]) > 0.2
    places = zip(program.story_starts, program.story_offsets or repeat(0), strict=False)
    show = []
    for (start, offset), (end, end_offset) in pairwise([*places, (len(texts), 0)]):
        lines = texts[start:end] + ([texts[end][:end_offset]] if end_offset else [])
        lines[0] = lines[0][offset:]
        ends = [at + 1 for at, line in enumerate(lines[:-1]) if not punctuated or _SENTENCE_END.search(line)]
        sentences = [lines[first:last] for first, last in pairwise([0, *ends, len(lines)])]
        show.append(Piece(sentences, start in (program.non_story_starts or ())))
    return show


def _regroup(pieces: list[Piece], generator: np.random.Generator, fewest: int = 3, most: int = 15) -> list[Show]:
    ends = np.cumsum([0, *generator.integers(fewest, most + 1, len(pieces))])
    return [pieces[first:last] for first, last in pairwise(ends) if first < len(pieces)]


def _longest(shows: list[Show], share: float) -> list[Piece]:
    pieces = [piece for show in shows for piece in show]
    shortest = np.quantile([piece.seconds for piece in pieces], 1 - share)
    return [piece for piece in pieces if piece.seconds >= shortest]


def long_stories(shows: list[Show], generator: np.random.Generator) -> list[Show]:
    return _regroup(_longest(shows, generator.uniform(0.07, 0.5)), generator)


def loose_stories(shows: list[Show], generator: np.random.Generator) -> list[Show]:
    """Long stories with sentences left out, which holds them together less."""
    kept = generator.uniform(0.4, 0.8)
    pieces = [
        Piece([first, *(sentence for sentence in rest if generator.random() < kept)], non_story)
        for (first, *rest), non_story in _longest(shows, 0.4)
    ]
    return _regroup(pieces, generator)


def short_stories(shows: list[Show], generator: np.random.Generator) -> list[Show]:
    seconds = generator.uniform(12, 60)
    return _regroup([piece.cut_to(seconds * generator.lognormal(0, 0.5)) for piece in _longest(shows, 1)], generator)


def runs_of_briefs(shows: list[Show], generator: np.random.Generator) -> list[Show]:
    pieces, seconds = _longest(shows, 1), generator.uniform(8, 20)
    brief = np.cumsum(generator.random(len(pieces)) < 0.2) % 2
    cut = [piece.cut_to(seconds * generator.lognormal(0, 0.5)) for piece in pieces]
    return _regroup([pair[index] for pair, index in zip(zip(pieces, cut, strict=True), brief, strict=True)], generator)


def single_stories(shows: list[Show], generator: np.random.Generator) -> list[Show]:
    pieces = [piece for piece in _longest(shows, 0.6) if not piece.non_story]
    return [[pieces[index]] for index in generator.permutation(len(pieces))]


def excerpts(shows: list[Show], generator: np.random.Generator) -> list[Show]:
    return [show[generator.integers(len(show)) :][: generator.integers(2, 7)] for show in shows]


def formulaic_stories(shows: list[Show], generator: np.random.Generator) -> list[Show]:
    """Each story's commonest terms, set in a few sentences that all stories share. Only the terms tell them apart."""
    pieces = [piece for piece in _longest(shows, 0.7) if not piece.non_story][:120]
    parted = [[_around_terms(" ".join(lines)) for lines in piece.sentences[:12]] for piece in pieces]
    forms = [parts for story in parted for parts in story if 5 <= len(parts) <= 13]
    if not forms:
        return shows
    forms = [forms[index] for index in generator.integers(len(forms), size=generator.choice([1, 1, 3, 8]))]
    sentences, rewritten = generator.uniform(4, 16), []
    for story in parted:
        terms = Counter(term for parts in story for term in parts[1::2]).most_common(generator.integers(4, 12))
        lines = []
        for _ in range(max(3, round(sentences * generator.lognormal(0, 0.3))) if len(terms) > 2 else 0):
            parts = list(forms[generator.integers(len(forms))])
            parts[1::2] = [terms[index][0] for index in generator.integers(len(terms), size=len(parts) // 2)]
            lines.append(["".join(parts)])
        rewritten += [Piece(lines)] * bool(lines)
    return _regroup(rewritten, generator, 2, 8) or shows


def _around_terms(sentence: str) -> list[str]:
    """The text before the first term, that term, the text before the next, and so on."""
    if not sentence.strip():
        return [sentence]
    program = Program("", [Utterance(sentence)], "en" if sentence.isascii() else "zh")
    _, offsets, lengths = analyse(program, Settings()).terms
    edges = [0, *np.column_stack((offsets, offsets + lengths)).ravel().tolist(), len(sentence)]
    return [sentence[start:end] for start, end in pairwise(edges)]


def add_packaging(shows: list[Show], spare: list[Piece], generator: np.random.Generator) -> list[Show]:
    """What edited transcripts leave out: headlines, and sign-ons, adverts and sign-offs that come every day."""
    fixed = [
        Piece(spare[index].cut_to(generator.uniform(3, 35)).sentences, True)
        for index in generator.choice(len(spare), 5)
    ]
    habits = generator.random(5) < (0.5, 0.4, 0.7, 0.5, 0.2)
    packaged = []
    for show in map(list, shows):
        headlines = [piece.sentences[0] for piece in show if not piece.non_story and generator.random() < 0.5][:9]
        if habits[0] and len(headlines) > 2:
            show.insert(0, Piece([_headline(lines, generator) for lines in headlines], True))
        if len(shows) >= 4:
            if habits[1]:
                show[0] = Piece(fixed[0].sentences + show[0].sentences, True) if show[0].non_story else show[0]
                show = show if show[0].non_story else [fixed[0], *show]
            if habits[2] and len(show) > 1:
                at = generator.integers(1, len(show))
                sentences, non_story = show[at]
                if len(sentences) > 8 and not non_story and generator.random() < 0.5:  # the break interrupts a story
                    half = len(sentences) // 2
                    show[at : at + 1] = (
                        Piece(sentences[:half]),
                        fixed[generator.integers(1, 4)],
                        Piece(sentences[half:]),
                    )
                else:
                    show.insert(at, fixed[generator.integers(1, 4)])
            if habits[3]:
                show.append(fixed[4])
        packaged.append(show)
    return packaged + packaged[:1] * 2 * int(habits[4] and len(shows) >= 4)  # a program that is aired again


def _headline(lines: list[str], generator: np.random.Generator) -> list[str]:
    if len(lines) > 1:
        return lines
    clauses = lines[0].rstrip("。").split("，")
    return ["，".join(clauses[generator.integers(max(1, len(clauses) - 1)) :][:2]) + "。"]


def put_together(show: Show, language: str, one_line: bool) -> Program:
    """`one_line` leaves out punctuation too."""
    stories = [[line for sentence in piece.sentences for line in sentence] for piece in show]
    if one_line:
        space = "" if language == "zh" else " "
        texts = [_PUNCTUATION.sub("", space.join(lines)) + space for lines in stories]
        offsets = [0, *accumulate(map(len, texts[:-1]))]
        program = Program(
            "", [Utterance("".join(texts))], language, story_starts=[0] * len(show), story_offsets=offsets
        )
    else:
        starts = [0, *accumulate(map(len, stories[:-1]))]
        program = Program("", [Utterance(line) for lines in stories for line in lines], language, story_starts=starts)
        program.non_story_starts = [start for start, piece in zip(starts, show, strict=True) if piece.non_story]
    return program


def enciphered(program: Program) -> Program:
    """English with each letter swapped for another: a language that no lexicon knows."""
    cipher = str.maketrans(string.ascii_letters, 2 * "qwertyuiopasdfghjklzxcvbnm")
    utterances = [msgspec.structs.replace(each, text=each.text.translate(cipher)) for each in program.utterances]
    return msgspec.structs.replace(program, utterances=utterances, language="und")
