"""A story's title: the whole clause or phrase of its own that would share most with an editor's headline."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from storyseg.arrays import Floats, Ints, compiled, subroutine
from storyseg.feed.cues import (
    ADJUNCT,
    ANAPHOR,
    AUXILIARY,
    CONJUNCTION,
    MODIFIER,
    OPENER,
    PERSON,
    SAYING,
    SUBORDINATOR,
    UNFINISHED,
    WHEN,
)
from storyseg.feed.salience import ENGLISH, MANDARIN, OPENING_WORDS, Vocabulary
from storyseg.feed.words import (
    CLAUSE,
    DATE,
    INSIDE_CUE,
    JOINED,
    LINE,
    MARK,
    MUTED,
    NO_NEWS,
    POSSESSIVE,
    QUOTED,
    SENTENCE,
    Words,
)
from storyseg.languages import ADVERB, CONNECTIVE, NAME, NOUN, NUMBER, PREPOSITION, TIME, VERB

LONGEST = 1.5  # of the language's title length: a whole clause is better than a short one
SHORTEST = 0.18  # of it too. Twice as much is no fault
SEARCHED_WORDS, SEARCHED_MANDARIN_WORDS = OPENING_WORDS - 15, 80  # in which a title may start: about 40 seconds
_USUAL_SPANS = 200  # of a story. Where a program has more, they are listed again with more room
_OPENERS, _CLOSERS = '《“「『(（"', '》”」』)）"'
_PLAIN = " ,.，。"
_TRIM = " \t\r\n\u3000\u00a0>,，、;；:：。.-—"

# The evidence on a span. It begins with what a reader may hold against it.
(
    NOT_NEWS, BROKEN, TOO_SHORT, OVERLONG, NO_VERB, NO_SUBJECT, PERSONAL, QUESTION, LATE, STARTS_INSIDE, ENDS_INSIDE,
    CLAUSES, OVERLAP, DENSITY, MASS, PEAK, PLACE, IS_LEAD, LENGTH, OPENS_SENTENCE, CLOSES_SENTENCE, AFTER_SAYING,
    FIRST_SALIENCE, LAST_SALIENCE, STARTS_WITH_NAME, ENDS_WITH_VERB, NUMBERS, NEW_WORDS, PAIRS,
    STORY_WORDS, HEADLINE_SIZE,
) = range(31)  # fmt: skip
WIDTH = HEADLINE_SIZE + 1
# Overlap with a headline does not show these faults. Each comes off the logarithm of a span's expected overlap.
FAULTS = {
    NOT_NEWS: 8.0,  # studio talk, a reporter's name, a speaker's label, a note or a loop
    BROKEN: 4.0,  # it stops in mid-phrase
    TOO_SHORT: 1.0,
    OVERLONG: 0.3,  # for each title length beyond the first
    NO_VERB: 0.4,
    NO_SUBJECT: 0.7,  # it leans on what came before
    PERSONAL: 0.7,
    QUESTION: 0.3,
    LATE: 0.4,
    STARTS_INSIDE: 0.05,  # of a clause
    ENDS_INSIDE: 0.1,
}
_PENALTIES = np.array(list(FAULTS.values()), np.float32)
# A word as a title's start or end: these, and the bit of each fault that it brings.
_EDGE, _LAST = 1 << 30, 1 << 29


class Spans(NamedTuple):
    """Candidate titles, story by story."""

    bounds: Ints  # of each story's spans
    firsts: Ints  # word
    lasts: Ints
    evidence: Floats  # a row for each span


@compiled
def list_spans(
    codes: Ints, words: Words, stories: Ints, vocabulary: Vocabulary, salience: Floats, networks: Ints, lengths: Ints
) -> Spans:
    """`networks` and `lengths` give each story's language and its title length."""
    starts, ends = np.zeros(words.size, np.int32), np.zeros(words.size, np.int32)
    _mark_starts(words, stories, networks, starts)
    _mark_ends(codes, words, stories, networks, ends)
    room, bounds = _USUAL_SPANS * len(networks), np.zeros(len(stories), np.int64)
    while True:
        firsts, lasts = np.empty(room, np.int64), np.empty(room, np.int64)
        spans = Spans(bounds, firsts, lasts, np.empty((room, WIDTH), np.float32))
        _list_spans(words, stories, vocabulary, salience, networks, lengths, starts, ends, spans)
        size = bounds[-1]
        if size <= room:
            return Spans(bounds, firsts[:size], lasts[:size], spans.evidence[:size])
        room = size


def choose_titles(
    text: str, story_offsets: Ints, words: Words, spans: Spans, overlaps: Floats, networks: Ints
) -> list[str]:
    """`overlaps` gives each span's expected overlap with a headline, relative to the story's best and squared.

    It is multiplied with the overlap that the words' salience predicts, which steadies it where headlines were few.
    """
    places, titles = _best_spans(words, spans, overlaps, networks, _PENALTIES).tolist(), []
    for (first, end), (start, stop) in zip(pairwise(story_offsets.tolist()), places, strict=True):
        if start == stop:  # not a word is spoken
            titles.append((text[first:end].strip(_TRIM) or text[first:end].strip())[:80])
        elif text[start - 1 : start] in _PLAIN and text[stop : stop + 1] in _PLAIN:
            titles.append(text[start:stop])
        else:
            titles.append(_with_marks(text, start, stop, first, end))
    return titles


@compiled
def _best_spans(words: Words, spans: Spans, overlaps: Floats, networks: Ints, penalties: Floats) -> Ints:
    """Where each story's best span starts and stops in the text."""
    bounds, firsts, lasts, evidence = spans
    places = np.zeros((len(bounds) - 1, 2), np.int64)
    for story in range(len(places)):
        most = -np.inf
        for span in range(bounds[story], bounds[story + 1]):
            merit = np.log(np.sqrt(overlaps[span]) * (evidence[span, OVERLAP] + 0.005))
            if networks[story] != MANDARIN:  # the others learned from labels of three words, and would say too little
                merit += np.log(evidence[span, MASS] + 0.01) / 2 - penalties[NO_VERB] * evidence[span, NO_VERB] / 2
            for fault in range(len(penalties)):
                merit -= penalties[fault] * evidence[span, fault]
            if merit > most:
                most, places[story, 0], places[story, 1] = merit, words.starts[firsts[span]], words.ends[lasts[span]]
    return places


def _with_marks(text: str, start: int, stop: int, first: int, end: int) -> str:
    """The span with the signs, quotes and brackets that belong to it, within the story from `first` to `end`."""
    start -= start > first and text[start - 1] in "$£€¥"
    stop += stop < end and text[stop] in "%％"
    for _ in range(2):  # a quote may hold a quoted title
        if text[start - 1] not in _OPENERS and text[stop : stop + 1] not in _CLOSERS:
            break
        for opener, closer in zip(_OPENERS, _CLOSERS, strict=True):
            opens, closes = start > first and text[start - 1] == opener, stop < end and text[stop] == closer
            if opens or closes:
                opened, closed = text.count(opener, start, stop), text.count(closer, start, stop)
                odd = opener == closer and opened % 2 == 1
                start, stop = start - (opens and (closed > opened or odd)), stop + (closes and (opened > closed or odd))
    return text[start:stop]


@subroutine
def _searched(network: int) -> int:
    return SEARCHED_MANDARIN_WORDS if network == MANDARIN else SEARCHED_WORDS


@subroutine
def _mark_starts(words: Words, stories: Ints, networks: Ints, starts: Ints) -> None:
    """A title starts with a clause, past its opening words and date, or with what is reported or named inside one."""
    gaps, marks, roles = words.gaps, words.marks, words.roles
    for story in range(len(networks)):
        first, end = stories[story], stories[story + 1]
        english, mandarin, opens = networks[story] == ENGLISH, networks[story] == MANDARIN, True
        for word in range(first, min(end, first + _searched(networks[story]))):
            mark, role, before = marks[word], roles[word], marks[word - 1] if word > first else 0
            opens = opens or gaps[word] >= CLAUSE or (before & MUTED > 0 and not mark & MUTED)
            inside = False
            if english:
                inside = before & (SAYING | CONJUNCTION) > 0 and role not in (PREPOSITION, VERB)
            elif mandarin and word > first and word + 1 < end:
                inside = before & SAYING > 0 and role in (NAME, NOUN)
                # A person's name after the office, as in 国务院总理|李强15日会见
                acts = marks[word + 1] & DATE > 0 or roles[word + 1] in (VERB, TIME, PREPOSITION)
                inside |= role == NAME and roles[word - 1] == NOUN and gaps[word] == JOINED and acts
                inside |= before & MODIFIER > 0 and (role in (NAME, NUMBER) or gaps[word] == MARK)
            inside &= not (mark & before & QUOTED)
            skipped = mark & (OPENER | DATE) > 0 and not marks[word + 1] & AUXILIARY
            if (
                (opens or inside)
                and not (skipped and mark & OPENER)
                and not (mark & INSIDE_CUE or mark & before & DATE)
            ):
                leans = mark & SUBORDINATOR > 0 or role == CONNECTIVE or mark & ANAPHOR > 0
                leans |= ((english or mandarin) and role in (VERB, PREPOSITION)) or (mandarin and role == ADVERB)
                starts[word] = _EDGE | leans << NO_SUBJECT | (not opens) << STARTS_INSIDE
                starts[word] |= (english and mark & (SUBORDINATOR | AUXILIARY) > 0) << BROKEN
            opens = opens and skipped


@subroutine
def _mark_ends(codes: Ints, words: Words, stories: Ints, networks: Ints, ends: Ints) -> None:
    """A title ends with a clause, or before a part that the clause is whole without."""
    gaps, marks, roles = words.gaps, words.marks, words.roles
    for story in range(len(networks)):
        first, end, english = stories[story], stories[story + 1], networks[story] == ENGLISH
        for word in range(first, min(end, first + _searched(networks[story]) + 60)):
            mark, role, gap, at = marks[word], roles[word], gaps[word + 1], words.ends[word]
            after = marks[word + 1] if word + 1 < end else 0
            dangles = mark & (UNFINISHED | SAYING | AUXILIARY | SUBORDINATOR) > 0
            dangles |= english and role in (PREPOSITION, CONNECTIVE)
            if gap == SENTENCE:
                ends[word] = _EDGE | (at < len(codes) and codes[at] == ord("?")) << QUESTION
            elif gap >= CLAUSE:
                ends[word] = _EDGE | (dangles or mark & DATE > 0) << BROKEN
            elif dangles or mark & (DATE | POSSESSIVE) or after & INSIDE_CUE:
                pass
            elif after & DATE and role != PREPOSITION:
                # A recogniser runs a spoken headline into the date that opens the report.
                following = word + 1
                while following < end and marks[following] & DATE:
                    following += 1
                ends[word] = (_EDGE | _LAST) * (
                    following > word + 4 and gaps[following] >= CLAUSE and not mark & OPENER
                )
            elif gap == MARK and codes[words.starts[word + 1] - 1] == ord("(") and not mark & after & QUOTED:
                ends[word] = _EDGE | 1 << ENDS_INSIDE
            elif gap == JOINED and codes[at] != ord("-"):
                nominal = role in (NAME, NOUN, TIME)
                if after & SUBORDINATOR and (nominal or not english or role in (VERB, NUMBER, ADVERB)):
                    ends[word] = _EDGE
                elif english and ((nominal and after & ADJUNCT) or (after & WHEN and (nominal or role == VERB))):
                    ends[word] = _EDGE | 1 << ENDS_INSIDE


@subroutine
def _list_spans(
    words: Words,
    stories: Ints,
    vocabulary: Vocabulary,
    salience: Floats,
    networks: Ints,
    lengths: Ints,
    start_faults: Ints,
    end_faults: Ints,
    spans: Spans,
) -> None:
    """Counts every span, and writes those that there is room for."""
    _, starts, ends, _, marks, roles, gaps, _ = words
    entries, first_uses, rows = vocabulary.entries, vocabulary.firsts, spans.evidence
    words_before, sentences_before = vocabulary.words_before, vocabulary.sentences_before
    counted, count = np.empty(len(salience), np.int64), 0
    counted[:] = -1
    for story in range(len(networks)):
        opening, end, length = stories[story], stories[story + 1], lengths[story]
        by_letters = networks[story] == MANDARIN
        headline, top = 1.0, 1e-6
        for entry in range(vocabulary.bounds[story], vocabulary.bounds[story + 1]):
            word, top = first_uses[entry], max(top, salience[entry])
            headline += salience[entry] * (ends[word] - starts[word] if by_letters else 1)
        story_words, headline_size = np.log(1 + end - opening), np.log(headline)
        for first in range(opening, min(end, opening + _searched(networks[story]))):
            sentences, read = (
                sentences_before[first] - sentences_before[opening],
                words_before[first] - words_before[opening],
            )
            if not start_faults[first] and first > opening:
                continue
            mass = size = peak = new = pairs = previous = 0.0
            seen = clauses = verbs = numbers = 0
            subordinate = waits = False
            earlier, place = count, np.log(1 + read / 8)
            for last in range(first, end):
                entry, share = entries[last], ends[last] - starts[last] if by_letters else 1
                size += share if by_letters or entry >= 0 else 0.3
                if entry >= 0 and counted[entry] != first:
                    mass, peak, counted[entry] = mass + salience[entry] * share, max(peak, salience[entry]), first
                    new += salience[entry] * share * (first_uses[entry] == last)
                own = salience[entry] if entry >= 0 else 0
                pairs, previous = pairs + min(own, previous) * (gaps[last] == JOINED), own
                seen |= marks[last]
                clauses += last > first and gaps[last] >= CLAUSE
                subordinate = marks[last] & SUBORDINATOR > 0 or (subordinate and gaps[last] < CLAUSE)
                finite = by_letters or not (subordinate or roles[last - 1] == PREPOSITION)
                is_verb = roles[last] == VERB or marks[last] & AUXILIARY > 0
                verbs += finite and is_verb
                if gaps[last] >= CLAUSE:  # "..., but in football" still waits for its verb
                    waits = networks[story] == ENGLISH and (roles[last] == CONNECTIVE or subordinate)
                waits &= not is_verb
                numbers += roles[last] == NUMBER
                final = last + 1 == end or gaps[last + 1] == SENTENCE or end_faults[last] & _LAST > 0
                final = final or ends[last + 1] - starts[first] > LONGEST * length
                if end_faults[last] or (final and count == earlier):
                    if count < len(spans.firsts):
                        extent = (ends[last] - starts[first]) / length
                        faults = (start_faults[first] or 1 << NO_SUBJECT) | (end_faults[last] or 1 << BROKEN)
                        faults |= (waits and gaps[last + 1] < LINE) << BROKEN
                        faults |= (clauses > 0 and not by_letters and faults >> STARTS_INSIDE & 1 > 0) << NO_SUBJECT
                        for fault in range(CLAUSES):
                            rows[count, fault] = faults >> fault & 1
                        rows[count, NOT_NEWS], rows[count, PERSONAL] = (
                            seen & NO_NEWS > 0,
                            seen & PERSON > 0,
                        )
                        rows[count, TOO_SHORT], rows[count, OVERLONG] = (
                            min(1, max(0, 2 - extent / SHORTEST)),
                            max(0, extent - 1),
                        )
                        rows[count, NO_VERB], rows[count, LATE], rows[count, CLAUSES] = (
                            verbs == 0,
                            min(sentences, 4) / 4,
                            clauses,
                        )
                        rows[count, OVERLAP], rows[count, DENSITY] = mass / (size + headline), mass / (size + 2)
                        rows[count, MASS], rows[count, PEAK], rows[count, NEW_WORDS] = (
                            mass / headline,
                            peak / top,
                            new / (mass + 0.01),
                        )
                        rows[count, PLACE], rows[count, IS_LEAD], rows[count, LENGTH], rows[count, NUMBERS] = (
                            place,
                            sentences == 0,
                            extent,
                            numbers,
                        )
                        rows[count, OPENS_SENTENCE], rows[count, CLOSES_SENTENCE] = (
                            gaps[first] >= LINE,
                            gaps[last + 1] >= LINE,
                        )
                        rows[count, AFTER_SAYING] = first > opening and marks[first - 1] & SAYING > 0
                        rows[count, FIRST_SALIENCE] = salience[entries[first]] if entries[first] >= 0 else 0
                        rows[count, LAST_SALIENCE], rows[count, PAIRS] = own, pairs / (size + headline)
                        rows[count, STARTS_WITH_NAME], rows[count, ENDS_WITH_VERB] = (
                            roles[first] == NAME,
                            roles[last] == VERB,
                        )
                        rows[count, STORY_WORDS], rows[count, HEADLINE_SIZE] = story_words, headline_size
                        spans.firsts[count], spans.lasts[count] = first, last
                    count += 1
                if final:
                    break
        spans.bounds[story + 1] = count
