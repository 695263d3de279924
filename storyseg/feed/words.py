"""A program as words, with the punctuation between them and what marks each as no part of the news."""

from functools import cache
from typing import NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import HASH_FACTOR, Ints, compiled, subroutine
from storyseg.feed.cues import BROADCASTER, CUES, GREETING, PERSON, REPORTER, REPORTS, REPORTS_IF_LAST, STUDIO_TALK
from storyseg.languages import INSIDE_WORD, NAME, NUMBER, Terms
from storyseg.languages.text import APOSTROPHE, COMMA, DIGIT, HAN, PERIOD, SPACE, STOP, Units, fold

# What lies before a word: at most a space or hyphen; a quote or the like; the end of a clause, line or sentence.
JOINED, MARK, CLAUSE, LINE, SENTENCE = range(5)
# Marks, beside those of the cues.
MUTED, CREDIT, IN_STUDIO_TALK, QUOTED, POSSESSIVE, INSIDE_CUE, DATE = (1 << bit for bit in range(16, 23))
NO_NEWS = MUTED | CREDIT | IN_STUDIO_TALK
MAX_LABEL_WORDS = 6
MAX_NOTE_WORDS = 12
MAX_NAME_WORDS = 3
_CUE_SLOTS, _PREFIX = 1 << 12, 1 << 30
_DATE_UNITS, _JOINERS, _DASHES, _NOTE_OPENERS, _NOTE_CLOSERS = (
    tuple(map(ord, signs)) for signs in ("年月日号", "-·・", "-—–…", "([【", ")]】")
)
_QUOTE_OPENERS, _QUOTE_CLOSERS = (tuple(map(ord, signs)) for signs in ("《“「", "》”」"))


class Words(NamedTuple):
    """Each array has an entry to spare, so that a word can look at the next."""

    size: int
    starts: Ints
    ends: Ints  # before any possessive ending
    terms: Ints  # the id of the term that the word is, or -1
    marks: Ints
    roles: Ints
    gaps: Ints
    forms: Ints  # a hash of the folded letters


def find_words(document: Document) -> Words:
    transcript = document.transcript
    text = transcript.codes, transcript.classes, transcript.units, document.roles, document.terms
    return _find_words(*text, document.offsets, transcript.looped_offsets, *_cue_table())


@compiled
def _find_words(
    codes: Ints,
    classes: Ints,
    units: Units,
    roles: Ints,
    terms: Terms,
    sentence_offsets: Ints,
    looped_offsets: Ints,
    cue_forms: Ints,
    cue_marks: Ints,
) -> Words:
    words = _scan(codes, classes, units, roles, terms)
    _mark_gaps(codes, classes, words, sentence_offsets)
    _mark_cues(codes, words, cue_forms, cue_marks)
    _mark_studio_talk(classes, words, looped_offsets)
    return words


@subroutine
def _scan(codes: Ints, classes: Ints, units: Units, roles: Ints, found_terms: Terms) -> Words:
    (_, offsets, lengths), (term_ids, term_offsets, term_lengths) = units, found_terms
    room = len(offsets) + 1
    starts, ends, terms = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    marks, word_roles, forms = np.empty(room, np.int32), np.empty(room, np.uint8), np.empty(room, np.int64)
    count = unit = term = 0
    while unit < len(offsets):
        start, role = offsets[unit], roles[unit]
        end = start + lengths[unit]
        while term < len(term_offsets) and term_offsets[term] < start:
            term += 1
        is_term = term < len(term_offsets) and term_offsets[term] == start
        reach = start + term_lengths[term] if is_term else end
        unit += 1
        while unit < len(offsets) and (
            offsets[unit] < reach or (roles[unit] == INSIDE_WORD and offsets[unit] <= end + 1)
        ):
            role = role if roles[unit] == INSIDE_WORD else NAME  # a word that the dictionary lacks
            end, unit = offsets[unit] + lengths[unit], unit + 1
        possessive = is_term and end - start > 2 and classes[end - 2] == APOSTROPHE and codes[end - 1] == ord("s")
        end, form = end - 2 * possessive, 0
        for at in range(start, end):
            form = (form + codes[at]) * HASH_FACTOR if codes[at] != 32 else form
        starts[count], ends[count], forms[count], word_roles[count] = start, end, form, role
        terms[count], marks[count] = term_ids[term] if is_term else -1, POSSESSIVE * possessive
        count += 1
    starts[count], ends[count], forms[count], word_roles[count] = len(codes), len(codes), 0, INSIDE_WORD
    terms[count], marks[count], room = -1, 0, count + 1
    gaps = np.empty(room, np.uint8)
    return Words(count, starts[:room], ends[:room], terms[:room], marks[:room], word_roles[:room], gaps, forms[:room])


@subroutine
def _mark_gaps(codes: Ints, classes: Ints, words: Words, sentence_offsets: Ints) -> None:
    """Also marks dates and quoted titles, and mutes notes, speakers' labels and sentences without a term.

    A refrain, such as a recogniser's invented sign-off, has been left without terms.
    """
    size, starts, ends, terms, marks, roles, gaps, _ = words
    spaces = 0
    for word in range(1, size):
        spaces += starts[word] > ends[word - 1]
    sentence = opening = first = sentence_terms = 0
    quoted = note = -1  # the word at which each began
    for word in range(size + 1):
        last, gap, stop = starts[word], JOINED, False
        single = last - first == 1 and 0 < word < size
        if single and classes[first] == SPACE:
            gap = CLAUSE if 2 * spaces < size and classes[first - 1] == HAN == classes[last] else JOINED
        elif single and (codes[first] in _JOINERS or classes[first - 1] == DIGIT == classes[last]):
            pass
        else:
            for at in range(first, last):
                code, kind = codes[at], classes[at]
                if code == ord(":") and 0 < word - opening <= MAX_LABEL_WORDS and roles[word - 1] != NUMBER:
                    gap = SENTENCE
                    _mark(marks, opening, word, MUTED)
                elif kind != SPACE:
                    parts = quoted < 0 and ((kind == COMMA and code != ord("、")) or code in _DASHES)
                    gap, stop = max(gap, CLAUSE if parts else MARK), stop or kind in (STOP, PERIOD)
                    if code in _NOTE_OPENERS and (code != ord("(") or not at or classes[at - 1] in (SPACE, STOP)):
                        note = word
                    elif code in _NOTE_CLOSERS and note >= 0:
                        _mark(marks, max(note, word - MAX_NOTE_WORDS), word, MUTED)
                        note = -1
                    elif code in _QUOTE_OPENERS and at + 1 < len(codes) and classes[at + 1] in (HAN, DIGIT):
                        quoted = word
                    elif code in _QUOTE_CLOSERS and quoted >= 0:
                        _mark(marks, quoted, word, QUOTED)
                        quoted = -1
        if sentence_offsets[sentence] <= last:
            if not sentence_terms:
                _mark(marks, opening, word, MUTED)
            gap = max(gap, SENTENCE if stop or word in (0, size) else LINE)
            opening, quoted, sentence_terms = word, -1, 0
            while sentence + 1 < len(sentence_offsets) and sentence_offsets[sentence] <= last:
                sentence += 1
        if word and ends[word] - last == 1 and classes[first - 1] == DIGIT and codes[last] in _DATE_UNITS:
            _mark(marks, word - 1, word + 1, DATE)
        gaps[word], first = gap, ends[word] + 2 * (marks[word] & POSSESSIVE > 0)
        sentence_terms += terms[word] >= 0


@subroutine
def _mark(marks: Ints, first: int, end: int, mark: int) -> None:
    for word in range(first, end):
        marks[word] |= mark


@cache
def _cue_table() -> tuple[Ints, Ints]:
    """By open addressing, the hash of each cue and of each beginning of one that may be a word, and their marks."""
    forms, marks = np.zeros(_CUE_SLOTS, np.int64), np.zeros(_CUE_SLOTS, np.uint64)
    for mark, cues in CUES.items():
        for cue in cues.split():
            form = 0
            for place, code in enumerate(fold(cue).tolist(), 1):
                form = form if code == ord("_") else (form + code) * HASH_FACTOR % 2**64
                if place == len(cue) or code == ord("_") or not cue.isascii():
                    slot, signed = form >> 40 & _CUE_SLOTS - 1, (form + 2**63) % 2**64 - 2**63
                    while marks[slot] and forms[slot] != signed:
                        slot = slot + 1 & _CUE_SLOTS - 1
                    forms[slot] = signed
                    marks[slot] |= mark if place == len(cue) else _PREFIX
    return forms, marks.astype(np.int32)


@subroutine
def _mark_cues(codes: Ints, words: Words, cue_forms: Ints, cue_marks: Ints) -> None:
    """A phrase's hash carries on over its words, so it does not depend on where a tokeniser split it."""
    size, starts, ends, _, marks, _, gaps, forms = words
    for first in range(size):
        form, last = forms[first], first
        while True:
            slot = form >> 40 & _CUE_SLOTS - 1
            while cue_marks[slot] and cue_forms[slot] != form:
                slot = slot + 1 & _CUE_SLOTS - 1
            found = cue_marks[slot] & ~_PREFIX
            marks[first] |= found
            for word in range(first + 1, last + 1 if found else 0):
                marks[word] |= found | INSIDE_CUE
            last += 1
            if not cue_marks[slot] & _PREFIX or gaps[last] != JOINED:
                break
            for at in range(starts[last], ends[last]):
                form = (form + codes[at]) * HASH_FACTOR


@subroutine
def _mark_studio_talk(classes: Ints, words: Words, looped_offsets: Ints) -> None:
    """Marks the clauses of greetings and handovers and the reporters' names, and mutes a loop's first copy."""
    size, starts, _, _, marks, roles, gaps, _ = words
    first = seen = loop = 0
    for word in range(size):
        mark = marks[word]
        if mark & (REPORTER | REPORTS | REPORTS_IF_LAST | BROADCASTER | PERSON):
            named = word > 1 and roles[word - 1] == NAME == roles[word - 2]
            if mark & REPORTS or (mark & REPORTS_IF_LAST and (named or gaps[word + 1] >= CLAUSE)):
                seen |= REPORTS
                _credit(classes, words, word - 1, -1, gaps[word] == JOINED)
            if mark & REPORTER or (mark & BROADCASTER and mark & POSSESSIVE):
                _credit(classes, words, word + 1, 1, gaps[word + 1] <= CLAUSE)
            elif mark & PERSON and classes[starts[word]] != HAN:  # "our Jane Doe"
                _credit(classes, words, word + 1, 1, gaps[word + 1] == JOINED and roles[word + 1] == NAME)
        seen |= mark
        if loop < len(looped_offsets) and looped_offsets[loop] < starts[word + 1]:
            loop, gaps[word + 1] = np.searchsorted(looped_offsets, starts[word + 1]), SENTENCE
            _mark(marks, first, word + 1, MUTED)
        if gaps[word + 1] >= CLAUSE:
            if word == first + 1 and gaps[first] == SENTENCE == gaps[word + 1] and roles[first] == NAME == roles[word]:
                _mark(marks, first, word + 1, CREDIT)  # a name alone closes a report
            elif word == first and roles[word] == NAME and _is_address(classes, words, word):
                marks[word] |= CREDIT
            if seen & GREETING and roles[word] == NAME and classes[starts[word]] != HAN and word <= first + 1:
                marks[word] |= CREDIT  # "Thanks Jane"
            if seen & STUDIO_TALK:
                _mark(marks, first, word + 1, IN_STUDIO_TALK)
            first, seen = word + 1, 0


@subroutine
def _is_address(classes: Ints, words: Words, word: int) -> bool:
    """Whether a name that stands alone is someone spoken to, as in "Jane, what next?", and not one of a list."""
    opens, closes = words.gaps[word] == SENTENCE, words.gaps[word + 1] == SENTENCE
    after_name = not opens and words.roles[word - 1] == NAME
    before_name = not closes and words.roles[word + 1] == NAME
    short = word < 2 or words.gaps[word - 1] == SENTENCE or words.gaps[word - 2] == SENTENCE  # "Well, Jane, ..."
    return classes[words.starts[word]] != HAN and (opens or closes or short) and not (after_name or before_name)


@subroutine
def _credit(classes: Ints, words: Words, word: int, step: int, adjoins: bool) -> None:
    """Marks the name that runs from a word in one direction: two or three words, or one in Chinese."""
    other, names = word, 0
    while adjoins and 0 <= other < words.size and abs(other - word) < MAX_NAME_WORDS:
        if words.marks[other] & (POSSESSIVE | STUDIO_TALK) or not (
            words.roles[other] == NAME or words.terms[other] >= 0
        ):
            break
        names += words.roles[other] == NAME
        adjoins = words.gaps[other + (step > 0)] == JOINED and classes[words.starts[other]] != HAN
        other += step
    if names and (abs(other - word) > 1 or classes[words.starts[word]] == HAN):
        _mark(words.marks, min(word, other + 1), max(word + 1, other), CREDIT)
