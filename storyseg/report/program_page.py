"""A program's page: the first paper's Figure 3, the chains under it, and the text cut into sentences."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from storyseg.analysis.document import Document, analyse
from storyseg.arrays import Floats, Ints
from storyseg.chains.links import Chains, form_chains, sort_by_term
from storyseg.chains.score import BUILT_IN
from storyseg.errors import UnusableInputError, UsageError
from storyseg.evaluation import Judgement, Place, judge
from storyseg.fitting.model import Model
from storyseg.output.tables import restore_program
from storyseg.program import Program
from storyseg.report.charts import Scale, line
from storyseg.report.reading import ProgramRows, Row

WIDTH, WIDTH_FOR_A_STORY, MARGIN = 1120, 20, 44
CURVE_TOP, CURVE_BOTTOM = 22, 122
LANES, CHAINS_TRIED = 9, 1000
LOWER_WIDTH, UPPER_WIDTH, HAN_WIDTH = 6.2, 7.8, 11.0  # of a character in a chain's label


class Sentence(NamedTuple):
    text: str
    utterance_index: int
    char_offset: int
    seconds: float  # nominal where the program has no times
    x: float
    story: Row | None  # the story that it opens
    verdict: str | None  # "hit" or "false-alarm" for that story's cut
    missed: bool  # whether a true boundary here was not found


class ChainBar(NamedTuple):
    term: str
    repeats: int
    x: float
    width: float
    lane: int
    story_index: int


def program_page(rows: ProgramRows, model: Model, reference: Program | None) -> dict[str, Any]:
    row, stories = rows.program, rows.stories
    document = analyse(restore_program(row, [story["text"] for story in stories]), model.settings)
    transcript = document.transcript
    for story, boundary in zip(stories, [None, *rows.boundaries], strict=True):
        story["confidence"] = boundary and boundary["confidence"]
    cuts = [(boundary["utterance_index"], boundary["char_offset"]) for boundary in rows.boundaries]
    judgement = _judge(reference, cuts, len(document.program.utterances)) if reference else None

    origin = float(transcript.utterance_starts[0]) if transcript.has_clock else 0.0
    width = max(WIDTH, WIDTH_FOR_A_STORY * len(stories))
    x = Scale(origin, origin + max(1, document.duration), MARGIN, width - 16)

    def place(offsets: Ints) -> Floats:
        return x(origin + transcript.clock_time(offsets))

    edges = np.array([x.start, *place(_offsets(document, cuts)), x.end])
    distance = model.parameters_for(document).get("chains", BUILT_IN)["distance"]
    chains = form_chains(document, distance)
    sentences = list(_sentences(document, rows, cuts, judgement or Judgement([], [], []), place))
    digest = hashlib.blake2b(transcript.text.encode() + transcript.utterance_offsets.tobytes(), digest_size=8)
    return {
        "program": row,
        "digest": digest.hexdigest(),
        "timed": transcript.timed,
        "has_clock": transcript.has_clock,
        "judgement": judgement,
        "sentences": sentences,
        "marks": _marks(sentences),
        "width": width,
        "x": x,
        "blocks": list(zip(stories, edges[:-1], np.diff(edges).round(1), strict=True)),
        "distance": distance,
        "chain_count": len(chains.first),
        "chains": _chain_bars(document, chains, x(origin + document.term_times), edges),
        **_curve(place(np.array(row["sentence_offsets"])), np.array(row["scores"], np.float64)),
    }


def _sentences(
    document: Document, rows: ProgramRows, cuts: list[Place], judgement: Judgement, place: Callable[[Ints], Floats]
) -> Iterator[Sentence]:
    """The stored sentences, to which the scores belong, split again where a missed boundary lies inside one."""
    transcript, misses = document.transcript, _offsets(document, judgement.misses)
    offsets = np.union1d(rows.program["sentence_offsets"], misses)
    opened = dict(zip([int(offsets[0]), *_offsets(document, cuts).tolist()], rows.stories, strict=True))
    verdicts = dict.fromkeys(judgement.hits, "hit") | dict.fromkeys(judgement.false_alarms, "false-alarm")
    times = transcript.stated_time(offsets) if transcript.timed else transcript.nominal_time(offsets)
    columns = (*transcript.locate(offsets), times.round(3), place(offsets), np.isin(offsets, misses))
    spans = pairwise([*offsets.tolist(), len(transcript.text)])
    for (start, end), index, within, time, x, missed in zip(spans, *(each.tolist() for each in columns), strict=True):
        verdict = verdicts.get((index, within))
        yield Sentence(transcript.text[start:end], index, within, time, x, opened.get(start), verdict, missed)


def _marks(sentences: list[Sentence]) -> list[tuple[int, Sentence, float]]:
    """The cuts and misses, each with how far either side of it a click may land without reaching the next."""
    marked = [(index, each) for index, each in enumerate(sentences) if index and (each.story or each.missed)]
    gaps = np.diff([-np.inf, *(each.x for _, each in marked), np.inf])
    reaches = (np.minimum(gaps[:-1], gaps[1:]) / 2).clip(1, 6).round(1)
    return [(index, each, reach) for (index, each), reach in zip(marked, reaches.tolist(), strict=True)]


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


def _curve(at: Floats, scores: Floats) -> dict[str, Any]:
    """Gap 0 is no candidate, so its score is left out."""
    shown = np.isfinite(scores) & (np.arange(len(scores)) > 0)
    at, scores = at[shown], scores[shown]
    low, high = (float(scores.min()), float(scores.max())) if len(scores) else (0, 0)
    if low >= 0 and 0.5 < high <= 1:  # probabilities
        low, high = 0, 1
    y = Scale(low, high if high > low else low + 1, CURVE_BOTTOM, CURVE_TOP)
    return {"y": y, "curve": line(at, y(scores))}


def _chain_bars(document: Document, chains: Chains, at: Floats, edges: Floats) -> list[ChainBar]:
    """The chains with the most repeats, each in the first lane that has room for it and its label."""
    terms, (first, last) = document.terms, chains
    rank = np.argsort(sort_by_term(terms.ids))
    repeats = rank[last] - rank[first] + 1
    taken = np.zeros((LANES, int(edges[-1]) + 16), np.bool_)
    found = []
    for chain in np.argsort(-repeats, kind="stable")[:CHAINS_TRIED].tolist():
        offset, left, right = terms.offsets[first[chain]], at[first[chain]], at[last[chain]]
        term = document.transcript.text[offset : offset + terms.lengths[first[chain]]]
        label = len(term) * (HAN_WIDTH if not term.isascii() else UPPER_WIDTH if term.isupper() else LOWER_WIDTH)
        room = taken[:, int(left) : int(max(right, left + label)) + 6]
        used = room.any(axis=1)
        if not used.all() and left + label < taken.shape[1]:
            lane, story = int(used.argmin()), int(np.searchsorted(edges[1:-1], (left + right) / 2))
            room[lane] = True
            found.append(ChainBar(term, int(repeats[chain]), left, round(max(2, right - left), 1), lane, story))
    return found
