"""What names a story: its key terms, weighted against the archive, and a title from its own text."""

import numpy as np

from storyseg.arrays import Floats, Ints, running_total
from storyseg.background import Background
from storyseg.chains import sort_by_term
from storyseg.document import Document
from storyseg.sentences import clause_starts

KEY_TERMS = 10
TITLE_PATIENCE = 6  # title lengths into a story at which a candidate counts half
_TITLE_TRIM = " \t\r\n>,，、;；:：。.-—"


def name_stories(document: Document, edges: Ints, background: Background) -> tuple[list[dict[str, float]], list[str]]:
    """Key terms and a title for the stories that start at the gaps in `edges`, whose last entry is the end."""
    terms, count = document.terms, len(edges) - 1
    order = sort_by_term(terms.ids)
    ids, stories = terms.ids[order], np.repeat(np.arange(count), np.diff(document.term_bounds[edges]))[order]
    is_first = np.ones(len(ids), np.bool_)
    is_first[1:] = (ids[1:] != ids[:-1]) | (stories[1:] != stories[:-1])
    firsts = np.flatnonzero(is_first)
    copies = np.diff(firsts, append=len(ids))
    weights = (1 + np.log(copies)) * background.rarity(ids[firsts])
    # A term that most of the program's stories use names the show, whatever the archive has seen.
    _, term, spread = np.unique(ids[firsts], return_inverse=True, return_counts=True)
    weights *= np.log((count + 1) / spread[term])

    term_weights = np.empty(len(ids))
    term_weights[order] = np.repeat(weights * (1 - 0.5 / copies), copies)
    return (
        _heaviest(document, order[firsts], stories[firsts], weights, count),
        _titles(document, edges, term_weights),
    )


def _heaviest(document: Document, terms: Ints, stories: Ints, weights: Floats, count: int) -> list[dict[str, float]]:
    weights = weights / np.sqrt(np.bincount(stories, weights**2, count))[stories]
    ranked = np.sort(stories << 44 | ((1 - weights) * 4095).astype(np.int64) << 32 | terms)
    place = np.arange(len(ranked)) - np.searchsorted(ranked, np.arange(count) << 44)[ranked >> 44]
    ranked = ranked[place < KEY_TERMS]
    chosen = ranked & 0xFFFFFFFF
    starts = document.terms.offsets[chosen]
    rows = (ranked >> 44, starts, starts + document.terms.lengths[chosen], (1 - (ranked >> 32 & 4095) / 4096).round(4))
    text = document.transcript.text
    key_terms: list[dict[str, float]] = [{} for _ in range(count)]
    for story, start, end, weight in zip(*(column.tolist() for column in rows), strict=True):
        key_terms[story][text[start:end]] = weight
    return key_terms


def _titles(document: Document, edges: Ints, term_weights: Floats) -> list[str]:
    """The early sentence or clause that holds the most weight, cut to length."""
    transcript, language = document.transcript, document.transcript.language
    starts, story_starts = document.offsets[:-1], document.offsets[edges]
    if language.titles_are_clauses:
        clauses = clause_starts(transcript.classes)
        starts = np.sort(np.concatenate((starts, clauses[transcript.codes[clauses - 1] != ord("、")])))
    ends = np.append(starts[1:], story_starts[-1])
    stops = np.minimum(ends, starts + language.title_length)
    totals = running_total(term_weights)
    held = (
        totals[np.searchsorted(document.terms.offsets, stops)] - totals[np.searchsorted(document.terms.offsets, starts)]
    )
    bounds = np.searchsorted(starts, story_starts)
    depth = starts - np.repeat(story_starts[:-1], np.diff(bounds))
    merit = (held + 1e-6) * np.where(stops < ends, 0.7, 1) / (1 + depth / (TITLE_PATIENCE * language.title_length))
    winners = np.flatnonzero(merit == np.repeat(np.maximum.reduceat(merit, bounds[:-1]), np.diff(bounds)))
    best = winners[np.searchsorted(winners, bounds[:-1])]
    spans = zip(starts[best].tolist(), ends[best].tolist(), strict=True)
    return [_shorten(transcript.text[start:end], language.title_length) for start, end in spans]


def _shorten(text: str, length: int) -> str:
    title = text.strip(_TITLE_TRIM) or text.strip()
    if len(title) > length:
        title = title[: length + 1].rpartition(" ")[0] if " " in title[length // 2 : length + 1] else title[:length]
    return title.rstrip(_TITLE_TRIM) or title
