"""Segment one document with a model, and describe its stories in the input's own terms."""

import hashlib
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.transcript import Transcript
from storyseg.arrays import Floats, Ints, one_thread
from storyseg.corrections import Correction, Placed, place
from storyseg.feed.naming import name_stories
from storyseg.feed.terms import KeyTerms
from storyseg.fitting.background import Background
from storyseg.fitting.method import Segmentation, get_method
from storyseg.fitting.model import Model
from storyseg.fitting.profiles import Profile
from storyseg.passes import Passes, finish

OPENING_CHARACTERS = 40


@dataclass(slots=True)  # of which pandas makes a column for each field
class Story:
    """A story. Times are None where the input has none, and so is the confidence of a program's first story."""

    story_id: str
    program_id: str
    story_index: int
    utterance_index: int
    char_offset: int
    start_s: float | None
    end_s: float | None
    confidence: float | None
    kind: str  # "story", or "non_story" for adverts, teasers and sign-offs
    title: str
    terms: dict[str, float]  # heaviest first
    text: str
    corrected: bool = False  # whether a person set it
    # Of its program:
    aired_at: str | None = None
    series: str | None = None
    language: str | None = None
    metadata: Any = None


class SegmentedProgram(NamedTuple):
    document: Document
    model_id: str
    scores: Floats  # at each gap
    story_offsets: list[int]  # where each story's text starts in the program's
    rows: list[Story]  # their terms are filled in only for `stories`: the tables take them from `key_terms`
    key_terms: KeyTerms
    show: str
    corrected: bool
    lost: list[str]  # a line for each start of a correction that could not be placed

    @property
    def stories(self) -> list[Story]:
        if not any(story.terms for story in self.rows):
            for story, terms in zip(self.rows, self.key_terms.by_story(), strict=True):
                story.terms = terms
        return self.rows


class _Cuts(NamedTuple):
    """Where a program's stories start, and what the method or a person said of each."""

    offsets: Ints  # in the program's text, followed by its length
    confidence: list[float]  # for each story but the first
    kinds: list[str]
    titles: list[str | None] | None = None  # None where no person made the cuts


def segment_document(
    document: Document, model: Model, show: str | None = None, correction: Correction | None = None
) -> SegmentedProgram:
    """Without `show`, the model says which it is. A correction's stories stand in place of the model's."""
    with one_thread():
        return finish(segment_in_passes(document, model, show, correction))


def segment_in_passes(
    document: Document, model: Model, known: str | Profile | None, correction: Correction | None
) -> Passes[SegmentedProgram]:
    (show, fit), settings = model.show_and_fit(document.program, known), model.settings
    language, method = fit.language(document.language, settings), get_method(settings.method)
    scores: Floats = np.zeros(1)
    cuts, lost = _Cuts(document.offsets, [], ["story"]), []
    if document.size > 1:
        parameters = language.parameters_for(document.duration)
        found = yield from method.passes(document, parameters, language.background, settings)
        scores, cuts = found.scores, _found_cuts(document, found)
        yield
    if correction is not None:
        placed = place(correction, document.program)
        if len(placed.lost) > max(1, len(correction.starts) - 1) / 2:
            lost = ["the transcript is not the one that was corrected, so the model cut it", *placed.lost]
        else:
            cuts, lost = _corrected_cuts(document, placed), placed.lost
    key_terms, titles = yield from _names(document, cuts, language.background)
    yield
    offsets, stories = _stories(document, cuts, titles)
    return SegmentedProgram(
        document, model.model_id, scores, offsets, stories, key_terms, show, cuts.titles is not None, lost
    )


def _found_cuts(document: Document, found: Segmentation) -> _Cuts:
    offsets = document.offsets.take([0, *found.boundaries.tolist(), document.size])
    fillers = [False] * (len(offsets) - 1) if found.non_story is None else np.asarray(found.non_story).tolist()
    kinds = ["non_story" if filler else "story" for filler in fillers]
    return _Cuts(offsets, found.confidence.astype(np.float64).round(4).tolist(), kinds)


def _corrected_cuts(document: Document, placed: Placed) -> _Cuts:
    """A story without text is left out."""
    transcript, program = document.transcript, placed.program
    starts = transcript.utterance_offsets[program.story_starts or []] + (program.story_offsets or 0)
    edges = [*starts.tolist(), len(transcript.text)]
    kept = [index for index, (start, end) in enumerate(pairwise(edges)) if transcript.text[start:end].strip()]
    return _Cuts(
        np.array([0, *starts[kept[1:]], edges[-1]]),
        [1.0] * (len(kept) - 1),
        [placed.kinds[index] if placed.kinds else "story" for index in kept],
        [placed.titles[index] for index in kept],
    )


def _names(document: Document, cuts: _Cuts, background: Background) -> Passes[tuple[KeyTerms, list[str]]]:
    if cuts.titles is not None:  # a person may cut inside a sentence
        offsets = np.union1d(document.offsets, cuts.offsets)
        document = Document(document.transcript, offsets, document.terms, document.roles)
    key_terms, titles = yield from name_stories(document, document.offsets.searchsorted(cuts.offsets), background)
    if cuts.titles is not None:
        titles = [typed or title for typed, title in zip(cuts.titles, titles, strict=True)]
    return key_terms, titles


def _stories(document: Document, cuts: _Cuts, titles: list[str]) -> tuple[list[int], list[Story]]:
    """Where each story's text starts, and the stories."""
    transcript, program, offsets = document.transcript, document.program, cuts.offsets
    edges = offsets.tolist()
    pieces = [transcript.text[start:end].lstrip() for start, end in pairwise(edges)]
    texts = list(map(str.rstrip, pieces))
    utterances, char_offsets = transcript.locate(offsets[:-1])
    shared = cuts.titles is not None, program.aired_at, program.series, document.language, program.metadata
    stories = map(
        Story,
        _story_ids(program.program_id, texts),
        repeat(program.program_id),
        range(len(texts)),
        utterances.tolist(),
        char_offsets.tolist(),
        *_times(transcript, offsets),
        [None, *cuts.confidence],
        cuts.kinds,
        titles,
        [{} for _ in texts],
        texts,
        *map(repeat, shared),
        strict=False,
    )
    return [end - len(piece) for end, piece in zip(edges[1:], pieces, strict=True)], list(stories)


def _times(transcript: Transcript, offsets: Ints) -> tuple[list[Any], list[Any]]:
    """When each story starts and ends."""
    if not transcript.timed:
        return [None] * (len(offsets) - 1), [None] * (len(offsets) - 1)
    starts = transcript.stated_time(offsets[:-1])
    # Utterances can overlap, so a story ends with the latest of those that end in it, or where it is cut off.
    ends = np.maximum(starts, transcript.stated_time(offsets[1:] - 1, ahead=1))
    np.maximum.at(ends, offsets.searchsorted(transcript.utterance_offsets[1:]) - 1, transcript.utterance_ends)
    return starts.round(6).tolist(), ends.round(6).tolist()


def _story_ids(program_id: str, texts: list[str]) -> list[str]:
    """An id follows a story's opening words, so it outlives a correction elsewhere in the program or the story."""
    seen: dict[str, int] = {}
    ids = []
    for text in texts:
        opening = text[:OPENING_CHARACTERS]
        seen[opening] = number = seen.get(opening, 0) + 1
        ids.append(hashlib.blake2b(f"{program_id}\0{opening}\0{number}".encode(), digest_size=12).hexdigest())
    return ids
