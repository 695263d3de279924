"""What names a story: its key terms, weighted against the archive, and a title from its own text."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.sentences import clause_starts
from storyseg.arrays import Floats, Ints, compiled, owners
from storyseg.chains.links import sort_by_term
from storyseg.fitting.background import Background

KEY_TERMS = 10
TITLE_PATIENCE = 6  # title lengths into a story at which a candidate counts half
_TITLE_TRIM = " \t\r\n\u3000\u00a0>,，、;；:：。.-—"


def name_stories(document: Document, edges: Ints, background: Background) -> tuple[list[dict[str, float]], list[str]]:
    """Key terms and a title for the stories that start at the gaps in `edges`, whose last entry is the end."""
    terms, text, count = document.terms, document.transcript.text, len(edges) - 1
    bounds = document.term_bounds[edges]
    weights, shares = np.zeros((2, len(terms.ids)))
    _weigh(terms.ids, sort_by_term(terms.ids), owners(bounds), count, background.rarity(terms.ids), weights, shares)
    best, best_weights = np.zeros((count, KEY_TERMS), np.int64), np.zeros((count, KEY_TERMS))
    _heaviest(weights, bounds, best, best_weights)

    found = best_weights > 0
    starts, lengths = terms.offsets[best[found]], terms.lengths[best[found]]
    names = [
        text[start:end].replace(" ", "")
        for start, end in zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    ]
    pairs = list(zip(names, best_weights[found].round(4).tolist(), strict=True))
    ends = found.sum(axis=1).cumsum().tolist()
    key_terms = [dict(pairs[first:last]) for first, last in zip([0, *ends], ends, strict=False)]
    return key_terms, _titles(document, document.offsets[edges], shares)


@compiled
def _weigh(ids: Ints, order: Ints, stories: Ints, count: int, rarity: Floats, weights: Floats, shares: Floats) -> None:
    """Give a term its weight in a story at its first use there, and every use its share in a title's merit."""
    last = 0
    while last < len(order):
        first, spread = last, 0
        while last < len(order) and ids[order[last]] == ids[order[first]]:
            spread += last == first or stories[order[last]] != stories[order[last - 1]]
            last += 1
        # A term that most of the program's stories use names the show, whatever the archive has seen.
        worth = rarity[order[first]] * np.log((count + 1) / spread)
        while first < last:
            copies = 1
            while first + copies < last and stories[order[first + copies]] == stories[order[first]]:
                copies += 1
            weight = weights[order[first]] = worth * (1 + np.log(copies)) if copies > 1 else worth
            for use in range(first, first + copies):
                shares[order[use]] = weight * (1 - 0.5 / copies)
            first += copies


@compiled
def _heaviest(weights: Floats, bounds: Ints, best: Ints, best_weights: Floats) -> None:
    """Each story's heaviest terms in order, the earlier of equals first, scaled so that all its terms have length 1."""
    for story in range(len(best)):
        terms, top, squares = best[story], best_weights[story], 1e-12
        for term in range(bounds[story], bounds[story + 1]):
            squares += weights[term] ** 2
            place = KEY_TERMS
            while place and weights[term] > top[place - 1]:
                place -= 1
                if place + 1 < KEY_TERMS:
                    terms[place + 1], top[place + 1] = terms[place], top[place]
            if place < KEY_TERMS:
                terms[place], top[place] = term, weights[term]
        for place in range(KEY_TERMS):
            top[place] /= np.sqrt(squares)


def _titles(document: Document, story_starts: Ints, shares: Floats) -> list[str]:
    """The early sentence or clause that holds the most weight, cut to length."""
    transcript, language, starts = document.transcript, document.transcript.language, document.offsets
    if language.titles_are_clauses:
        clauses = clause_starts(transcript.classes)
        starts = np.sort(np.concatenate((starts, clauses[transcript.codes[clauses - 1] != ord("、")])))
    wordless = transcript.units_before[starts[1:-1]] == transcript.units_before[starts[:-2]]
    starts = (
        np.delete(starts, 1 + np.flatnonzero(wordless & ~np.isin(starts[1:-1], story_starts)))
        if wordless.any()
        else starts
    )
    spans = np.zeros((len(story_starts) - 1, 2), np.int64)
    _best_spans(starts, story_starts, document.terms.offsets, shares, language.title_length, spans)
    return [_shorten(transcript.text[start:end], language.title_length) for start, end in spans.tolist()]


@compiled
def _best_spans(starts: Ints, story_starts: Ints, offsets: Ints, shares: Floats, length: int, spans: Ints) -> None:
    story = term = 0
    most = 0.0
    for piece in range(len(starts) - 1):
        start, end, merit = starts[piece], starts[piece + 1], 1e-6
        if start >= story_starts[story + 1]:
            story, most = story + 1, 0.0
        while term < len(offsets) and offsets[term] < end:
            merit += shares[term] * (offsets[term] < start + length)
            term += 1
        merit *= (0.7 if end - start > length else 1) / (1 + (start - story_starts[story]) / (TITLE_PATIENCE * length))
        if merit > most and start < end:
            most, spans[story, 0], spans[story, 1] = merit, start, end


def _shorten(text: str, length: int) -> str:
    title = text.strip(_TITLE_TRIM) or text.strip()
    if len(title) > length:
        words = title[: length + 1].split(" ")[:-1]
        while len(words) > 4 and len(words[-1]) <= 3:  # do not stop at "for a"
            words.pop()
        title = " ".join(words) if len(" ".join(words)) >= length // 2 else title[:length]
    return title.rstrip(_TITLE_TRIM) or title
