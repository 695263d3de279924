"""A program's page: the first paper's Figure 3, the chains under it, and the text cut into pieces."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from storyseg.analysis.document import Document, analyse
from storyseg.analysis.transcript import Transcript
from storyseg.arrays import Floats, Ints, running_total
from storyseg.chains.links import Chains, form_chains, sort_by_term
from storyseg.chains.score import BUILT_IN
from storyseg.corrections import CONTEXT
from storyseg.errors import UnusableInputError, UsageError
from storyseg.evaluation import Judgement, Place, judge
from storyseg.fitting.model import Model
from storyseg.languages.text import SPACE
from storyseg.output.tables import restore_program
from storyseg.program import Program
from storyseg.readers.labels import KINDS
from storyseg.report.charts import Scale, line
from storyseg.report.reading import TERMS_SHOWN, ProgramRows, Row
from storyseg.report.search_index import StoryText

WIDTH, WIDTH_FOR_A_STORY, MARGIN = 1120, 20, 44
CURVE_TOP, CURVE_BOTTOM = 22, 122
LONG_SILENCE = 15  # seconds
LANES, CHAINS_TRIED = 9, 1000
LOWER_WIDTH, UPPER_WIDTH, HAN_WIDTH = 6.2, 7.8, 11.0  # of a character in a chain's label


class Piece(NamedTuple):
    """A sentence, or a caption within one: a story can start at each."""

    text: str
    utterance_index: int
    char_offset: int
    seconds: float  # nominal where the program has no times
    end_seconds: float
    x: float
    opens_sentence: bool
    missed: bool  # whether a true boundary here was not found
    silence: float  # the seconds without captions before it, if they are many


class ChainBar(NamedTuple):
    term: str
    repeats: int
    x: float
    width: float
    lane: int


def program_page(rows: ProgramRows, model: Model, reference: Program | None) -> dict[str, Any]:
    row = rows.program
    document = analyse(restore_program(row, [story["text"] for story in rows.stories]), model.settings)
    transcript = document.transcript
    cuts = [(boundary["utterance_index"], boundary["char_offset"]) for boundary in rows.boundaries]
    judgement = _judge(reference, cuts, len(document.program.utterances)) if reference else None

    origin = float(transcript.utterance_starts[0]) if transcript.has_clock else 0.0
    width = max(WIDTH, WIDTH_FOR_A_STORY * len(rows.stories))
    x = Scale(origin, origin + max(1, document.duration), MARGIN, width - 16)

    def place(offsets: Ints) -> Floats:
        return x(origin + transcript.clock_time(offsets))

    starts, misses = _offsets(document, [(0, 0), *cuts]), _offsets(document, judgement.misses if judgement else [])
    offsets = _piece_offsets(transcript, np.concatenate((row["sentence_offsets"], starts, misses)))
    pieces = _pieces(transcript, offsets, row["sentence_offsets"], misses, place(offsets))
    firsts = offsets.searchsorted(starts).tolist()
    silences = [
        (x(origin + transcript.clock_time(offset) - each.silence), each)
        for offset, each in zip(offsets, pieces, strict=True)
        if each.silence
    ]
    distance = model.parameters_for(document, row.get("show")).get("chains", BUILT_IN)["distance"]
    chains = form_chains(document, distance)
    corrected = any(story.get("corrected") for story in rows.stories)
    digest = hashlib.blake2b(transcript.text.encode() + transcript.utterance_offsets.tobytes(), digest_size=8)
    return {
        "program": row,
        "title": rows.stories[0]["title"],
        "corrected": corrected,
        "timed": transcript.timed,
        "has_clock": transcript.has_clock,
        "judgement": judgement,
        "pieces": pieces,
        "silences": silences,
        "misses": [(number, piece) for number, piece in enumerate(pieces) if piece.missed],
        "data": {
            "id": row["program_id"],
            "digest": digest.hexdigest(),
            "timed": transcript.timed,
            "corrected": corrected,
            "right": x.end,
            "context": CONTEXT,
            "fillerKinds": KINDS["non_story"],
            "pieces": [each[1:6] for each in pieces],
            "stories": list(_stories(rows, firsts, cuts, judgement)),
        },
        "story_texts": [
            StoryText(story["title"], first, [each.text for each in own], [each.seconds for each in own])
            for story, (first, end) in zip(rows.stories, pairwise([*firsts, len(pieces)]), strict=True)
            for own in [pieces[first:end]]
        ],
        "width": width,
        "x": x,
        "distance": distance,
        "chain_count": len(chains.first),
        "chains": _chain_bars(document, chains, x(origin + document.term_times), x.end),
        **_curve(
            place(np.array(row["sentence_offsets"])), np.array(row["scores"], np.float64), [at for at, _ in silences]
        ),
    }


def _piece_offsets(transcript: Transcript, needed: Ints) -> Ints:
    """These offsets, and the start of each utterance that parts some text from some other."""
    printed = running_total(transcript.classes != SPACE)
    captions = transcript.utterance_offsets[:-1]
    before = printed[transcript.utterance_offsets]
    return np.union1d(needed, captions[(np.diff(before) > 0) & ~np.isin(before[:-1], printed[needed])])


def _pieces(transcript: Transcript, offsets: Ints, sentences: list[int], misses: Ints, x: Floats) -> list[Piece]:
    ends = np.append(offsets[1:], len(transcript.text))
    utterances, within = transcript.locate(offsets)
    if transcript.timed:
        times, end_times = transcript.stated_time(offsets), transcript.stated_time(ends - 1, ahead=1)
    else:
        times, end_times = transcript.nominal_time(offsets), transcript.nominal_time(ends)
    silences = np.zeros(len(offsets))
    if transcript.has_clock:
        silences[1:] = np.minimum(times[1:] - end_times[:-1], np.diff(transcript.clock_time(offsets)))
    texts = [transcript.text[start:end] for start, end in zip(offsets.tolist(), ends.tolist(), strict=True)]
    silences[silences < LONG_SILENCE] = 0
    flags = np.isin(offsets, sentences), np.isin(offsets, misses)
    columns = (utterances, within, times.round(3), end_times.round(3), x, *flags, silences)
    return list(map(Piece, texts, *(each.tolist() for each in columns), strict=True))


def _stories(rows: ProgramRows, firsts: list[int], cuts: list[Place], judgement: Judgement | None) -> Iterator[Row]:
    verdicts = (
        dict.fromkeys(judgement.hits, "hit") | dict.fromkeys(judgement.false_alarms, "false-alarm") if judgement else {}
    )
    confidences = [None, *(boundary["confidence"] for boundary in rows.boundaries)]
    for story, first, cut, confidence in zip(rows.stories, firsts, [(0, 0), *cuts], confidences, strict=True):
        terms = [each["term"] for each in story["terms"][:TERMS_SHOWN]]
        about = {"kind": story["kind"], "title": story["title"], "terms": terms}
        yield about | {"piece": first, "confidence": confidence, "verdict": verdicts.get(cut)}


def _judge(reference: Program, cuts: list[Place], utterances: int) -> Judgement:
    try:
        if len(reference.utterances) == utterances:
            return judge(reference, cuts)
    except UnusableInputError:
        pass
    raise UsageError(f"the reference for {reference.program_id} is not the transcript that was segmented")


def _offsets(document: Document, places: Sequence[Place]) -> Ints:
    utterances, within = np.array(places, np.int64).reshape(-1, 2).T
    transcript = document.transcript
    return np.minimum(transcript.utterance_offsets[utterances] + within, len(transcript.text) - 1)


def _curve(at: Floats, scores: Floats, breaks: list[float]) -> dict[str, Any]:
    """Gap 0 is no candidate, so its score is left out."""
    shown = np.isfinite(scores) & (np.arange(len(scores)) > 0)
    at, scores = at[shown], scores[shown]
    low, high = (float(scores.min()), float(scores.max())) if len(scores) else (0, 0)
    if low >= 0 and 0.5 < high <= 1:  # probabilities
        low, high = 0, 1
    y = Scale(low, high if high > low else low + 1, CURVE_BOTTOM, CURVE_TOP)
    ends = at.searchsorted(breaks, "right")
    return {"y": y, "curves": list(map(line, np.split(at, ends), np.split(y(scores), ends), strict=True))}


def _chain_bars(document: Document, chains: Chains, at: Floats, right_edge: float) -> list[ChainBar]:
    """The chains with the most repeats, each in the first lane that has room for it and its label."""
    terms, (first, last) = document.terms, chains
    rank = np.argsort(sort_by_term(terms.ids))
    repeats = rank[last] - rank[first] + 1
    taken = np.zeros((LANES, int(right_edge) + 16), np.bool_)
    found = []
    for chain in np.argsort(-repeats, kind="stable")[:CHAINS_TRIED].tolist():
        offset, left, right = terms.offsets[first[chain]], at[first[chain]], at[last[chain]]
        term = document.transcript.text[offset : offset + terms.lengths[first[chain]]]
        label = len(term) * (HAN_WIDTH if not term.isascii() else UPPER_WIDTH if term.isupper() else LOWER_WIDTH)
        room = taken[:, int(left) : int(max(right, left + label)) + 6]
        used = room.any(axis=1)
        if not used.all() and left + label < taken.shape[1]:
            lane = int(used.argmin())
            room[lane] = True
            found.append(ChainBar(term, int(repeats[chain]), left, round(max(2, right - left), 1), lane))
    return found
