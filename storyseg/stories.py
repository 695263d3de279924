"""Segment one document with a model, and describe its stories in the input's own terms."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from storyseg.analysis.document import Document
from storyseg.arrays import Floats
from storyseg.feed.key_terms import name_stories
from storyseg.fitting.method import get_method
from storyseg.fitting.model import Model

OPENING_CHARACTERS = 40
_thread_pools = cache(ThreadpoolController)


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
    stories: list[Story]
    show: str
    corrected: bool


def segment_document(
    document: Document, model: Model, show: str | None = None, correction: Any = None
) -> SegmentedProgram:
    """Without `show`, the model says which it is."""
    if correction is not None:
        raise NotImplementedError("corrections")
    transcript, program = document.transcript, document.program
    show = show or model.show_of(program)
    fit = model.fit_for(show, program).language(document.language, model.settings)
    background = fit.background
    method = get_method(model.settings.method)
    with _thread_pools().limit(limits=1, user_api="blas"):  # on matrices this small, more threads only spin
        found = method.segment(document, fit.parameters_for(document.duration), background, model.settings)
    edges = np.concatenate(([0], found.boundaries, [document.size])).astype(np.int64)
    offsets, count = document.offsets[edges], len(edges) - 1

    pieces = [transcript.text[start:end] for start, end in zip(offsets.tolist(), offsets[1:].tolist(), strict=False)]
    texts = [piece.strip() for piece in pieces]
    text_offsets = [
        offset + len(piece) - len(piece.lstrip()) for offset, piece in zip(offsets.tolist(), pieces, strict=False)
    ]
    utterances, char_offsets = transcript.locate(offsets[:-1])
    starts = ends = [None] * count
    if transcript.timed:
        start_times = transcript.stated_time(offsets[:-1])
        starts = start_times.round(6).tolist()
        # Utterances can overlap, so a story ends with the latest of those that end in it, or where it is cut off.
        end_times = np.maximum(start_times, transcript.stated_time(offsets[1:] - 1, ahead=1))
        np.maximum.at(end_times, offsets.searchsorted(transcript.utterance_offsets[1:]) - 1, transcript.utterance_ends)
        ends = end_times.round(6).tolist()
    key_terms, titles = name_stories(document, edges, background)
    kinds = ["story"] * count if found.non_story is None else np.where(found.non_story, "non_story", "story").tolist()
    program_id = document.program.program_id
    stories = map(
        partial(
            Story,
            aired_at=program.aired_at,
            series=program.series,
            language=document.language,
            metadata=program.metadata,
        ),
        _story_ids(program_id, texts),
        [program_id] * count,
        range(count),
        utterances.tolist(),
        char_offsets.tolist(),
        starts,
        ends,
        [None, *found.confidence.astype(np.float64).round(4).tolist()],
        kinds,
        titles,
        key_terms,
        texts,
        strict=False,
    )
    return SegmentedProgram(document, model.model_id, found.scores, text_offsets, list(stories), show, False)


def _story_ids(program_id: str, texts: list[str]) -> list[str]:
    """An id follows a story's opening words, so it outlives a correction elsewhere in the program or the story."""
    seen: Counter[str] = Counter()
    ids = []
    for text in texts:
        opening = text[:OPENING_CHARACTERS]
        seen[opening] += 1
        ids.append(hashlib.blake2b(f"{program_id}\0{opening}\0{seen[opening]}".encode(), digest_size=12).hexdigest())
    return ids
