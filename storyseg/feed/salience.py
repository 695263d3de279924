"""How likely an editor would be to use each of a story's words in its headline: a small network's estimate."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from storyseg.arrays import HASH_FACTOR, Floats, Ints, compiled, hash_slots, subroutine
from storyseg.feed.cues import AUXILIARY, PERSON, STUDIO_TALK, UNFINISHED
from storyseg.feed.words import (
    CLAUSE,
    CREDIT,
    DATE,
    IN_STUDIO_TALK,
    JOINED,
    LINE,
    MUTED,
    NO_NEWS,
    QUOTED,
    Words,
)
from storyseg.fitting.background import Background
from storyseg.languages import CONNECTIVE, NAME, NOUN, NUMBER, PREPOSITION, PRONOUN, TIME, VERB

ANY, ENGLISH, MANDARIN = range(3)  # the networks. The first reads nothing that needs a lexicon
USAGE_SLOTS = 1 << 17
USAGE_SCALE = 16  # a usage table's byte, per unit of its figure
LEAD_WORDS = 50
OPENING_WORDS = 160  # titles come from these. Later, only a term that is repeated counts
USES_PER_CREDIT = 3  # a name that is used more often than this for each credit is not the reporter's
_UNSEEN_PASSAGES = 200  # taken to lack any term, so that a show's few programs say little
_MAX_SHOW_RARITY = 6.0
_GRAMMAR = (PRONOUN, CONNECTIVE, PREPOSITION)
_LOGS = np.log1p(np.arange(2048, dtype=np.float32))

# The evidence on a word in a story. Counts come first, and are read as logarithms.
(
    USES, LEAD_USES, FIRST_USE, SECOND_USE, FIRST_SENTENCE, FIRST_CLAUSE, PLACE_IN_SENTENCE, SENTENCES, LETTERS,
    STORY_WORDS, OTHER_STORIES, USES_ELSEWHERE, STORIES,
    LAST_USE, SPREAD, SHOW_RARITY, IS_TERM, IS_NUMBER, IN_QUOTES,
    RARITY, BURSTINESS, HEADLINE_ODDS, IS_NAME, IS_NOUN, IS_VERB, IS_TIME, AFTER_NAME, BEFORE_NAME,
) = range(28)  # fmt: skip
COUNTS, LEXICON_FREE, WIDTH = LAST_USE, RARITY, BEFORE_NAME + 1


class Weights(NamedTuple):
    usage: Ints  # by a word's slot: a check byte, and its rarity, burstiness and headline odds in broadcast news
    words: Floats  # the networks that `predict` takes
    titles: Floats


class Vocabulary(NamedTuple):
    """An entry for each distinct word of each story that may matter."""

    bounds: Ints  # of each story's entries
    entries: Ints  # of each word, or -1
    next_uses: Ints  # for each word, the next one with its entry, or -1
    firsts: Ints  # each entry's first word
    evidence: Floats  # a row for each entry
    words_before: Ints  # each word. Only news counts, so that the lead is the lead also after a greeting
    sentences_before: Ints


@cache
def shipped_weights() -> Weights:
    with files(__package__).joinpath("weights.npz").open("rb") as stream, np.load(stream) as arrays:
        return Weights(**arrays)


def list_vocabulary(words: Words, stories: Ints, background: Background, usage: Ints) -> Vocabulary:
    """`stories` gives each story's first word, followed by the number of words."""
    vocabulary = _list_vocabulary(words, stories, usage)
    terms = words.terms.take(vocabulary.firsts)
    rarity = np.minimum(background.rarity(terms, _UNSEEN_PASSAGES), _MAX_SHOW_RARITY)
    np.multiply(rarity, terms >= 0, out=vocabulary.evidence[:, SHOW_RARITY])
    return vocabulary


@compiled
def _list_vocabulary(words: Words, stories: Ints, usage: Ints) -> Vocabulary:
    room = words.size + 1
    kinds, entries = np.empty(room, np.int32), np.empty(room, np.int32)
    next_uses, firsts = np.empty(room, np.int32), np.empty(room, np.int32)
    words_before, sentences_before = np.empty(room, np.int32), np.empty(room, np.int32)
    count, bounds = _number_kinds(words, stories, kinds), np.zeros(len(stories), np.int64)
    uses, spread = np.zeros(count, np.int32), np.zeros(count, np.int32)
    _list_entries(words, stories, kinds, uses, spread, bounds, entries, next_uses, firsts)
    evidence = np.empty((bounds[-1], WIDTH), np.float32)
    vocabulary = Vocabulary(bounds, entries, next_uses, firsts[: bounds[-1]], evidence, words_before, sentences_before)
    _gather_evidence(words, stories, kinds, uses, spread, vocabulary)
    for entry in range(len(evidence)):  # a loop of its own, in which the processor fetches many rows at once
        slot, check = usage_slot(words.forms[np.uint32(firsts[entry])])
        slot += (USAGE_SLOTS - slot) * (usage[slot, 0] != check)  # the last row is for unknown words
        for figure in range(3):
            evidence[entry, RARITY + figure] = usage[np.uint32(slot), 1 + figure] / USAGE_SCALE
    return vocabulary


def predict(layers: Floats, networks: Ints, bounds: Ints, evidence: Floats) -> Floats:
    """A figure from 0 to 1 for each row of evidence. `bounds` parts them by story, and `networks` gives each story's.

    A network has a column for each hidden unit: its weights, its bias and its weight in the output.
    """
    figures = np.empty(len(evidence), np.float32)
    for network in set(networks.tolist()):
        _activate(evidence @ layers[network, :-2], layers, network, networks, bounds, figures)
    return 1 / (1 + np.exp(figures))


@compiled
def _activate(sums: Floats, layers: Floats, network: int, networks: Ints, bounds: Ints, figures: Floats) -> None:
    """Writes the log-odds against each row of this network's stories."""
    biases, outputs = layers[network, -2], layers[network, -1]
    for story in range(len(networks)):
        if networks[story] != network:
            continue
        for row in range(bounds[story], bounds[story + 1]):
            odds = np.float32(0)
            for unit in range(len(biases)):
                state = sums[row, unit] + biases[unit]
                odds += outputs[unit] * (state + abs(state))
            figures[row] = min(np.float32(-0.5) * odds, np.float32(20))


@compiled
def usage_slot(form: int) -> tuple[int, int]:
    """A word's slot in a usage table, and the check byte that tells it from others there."""
    mixed = (form ^ form >> 29) * HASH_FACTOR
    return mixed >> 40 & USAGE_SLOTS - 1, mixed >> 24 & 0xFF | 1


@subroutine
def _number_kinds(words: Words, stories: Ints, kinds: Ints) -> int:
    """Give the uses of a term, or else of a spelling, one number in the whole program. -1 is for no content."""
    _, _, _, terms, marks, roles, _, forms = words
    slots, keys, count = hash_slots(words.size), np.empty(len(kinds) + 1, np.int64), 1
    for story in range(len(stories) - 1):
        for word in range(stories[story], stories[story + 1]):
            kinds[word] = -1
            if terms[word] < 0 and (word - stories[story] >= OPENING_WORDS or roles[word] in _GRAMMAR):
                continue
            if marks[word] & (MUTED | PERSON | UNFINISHED | AUXILIARY | DATE | STUDIO_TALK):
                continue
            key = forms[word] if terms[word] < 0 else terms[word] * HASH_FACTOR
            slot = key >> 32 & len(slots) - 1
            while slots[slot] and keys[slots[slot]] != key:
                slot = slot + 1 & len(slots) - 1
            if not slots[slot]:
                slots[slot], keys[count] = count, key
                count += 1
            kinds[word] = slots[slot]
    return count


@subroutine
def _list_entries(
    words: Words,
    stories: Ints,
    kinds: Ints,
    uses: Ints,
    spread: Ints,
    bounds: Ints,
    entries: Ints,
    next_uses: Ints,
    firsts: Ints,
) -> None:
    """Also counts each kind's uses and stories, and marks every use of a reporter's name in the story as a credit."""
    marks, roles, gaps, size = words.marks, words.roles, words.gaps, 0
    last_uses, own_uses = np.empty(len(uses), np.int32), np.zeros(len(uses), np.int32)
    last_uses[:] = entries[:] = next_uses[:] = -1
    for story in range(len(stories) - 1):
        first, end = stories[story], stories[story + 1]
        for word in range(first, end):
            kind = kinds[word]
            if kind >= 0:
                if last_uses[kind] < first:
                    own_uses[kind], spread[kind] = 0, spread[kind] + 1
                own_uses[kind] += -USES_PER_CREDIT if marks[word] & CREDIT else 1
                uses[kind], last_uses[kind] = uses[kind] + 1, end - 1
        for word in range(first, end):
            kind = kinds[word]
            if kind < 0 or (marks[word] & IN_STUDIO_TALK and roles[word] == NAME):
                continue
            surname = marks[word - 1] & CREDIT and roles[word - 1] == NAME == roles[word] and gaps[word] == JOINED
            if surname and last_uses[kind] > word and own_uses[kind] <= USES_PER_CREDIT:
                own_uses[kind] = 0
            if own_uses[kind] <= 0:
                marks[word] |= CREDIT
            elif last_uses[kind] < word:
                entries[word], next_uses[last_uses[kind]], last_uses[kind] = entries[last_uses[kind]], word, word
            elif own_uses[kind] > 1 or word - first < OPENING_WORDS:
                entries[word], firsts[size], last_uses[kind] = size, word, word
                size += 1
        bounds[story + 1] = size


@subroutine
def _gather_evidence(
    words: Words,
    stories: Ints,
    kinds: Ints,
    uses: Ints,
    spread: Ints,
    vocabulary: Vocabulary,
) -> None:
    _, starts, ends, terms, marks, roles, gaps, _ = words
    bounds, _, next_uses, firsts, evidence, places, sentences = vocabulary
    counts = np.empty(COUNTS, np.int64)
    places[0] = sentences[0] = 0
    for word in range(words.size):
        is_news = marks[word] & NO_NEWS == 0
        places[word + 1] = places[word] + is_news
        sentences[word + 1] = sentences[word] + (is_news & (gaps[word + 1] >= LINE))
    for story in range(len(stories) - 1):
        first, length = stories[story], stories[story + 1] - stories[story]
        clause, opening, read = 0, first, first
        for entry in range(bounds[story], bounds[story + 1]):
            word = last = firsts[entry]
            while read < word:
                read += 1
                clause, opening = (0, read) if gaps[read] >= LINE else (clause + (gaps[read] == CLAUSE), opening)
            own, lead, among, use = 1, int(word - first < LEAD_WORDS), 1, next_uses[word]
            counts[FIRST_USE], counts[SECOND_USE] = (
                places[word] - places[first],
                use - first if use >= 0 else 2 * length,
            )
            while use >= 0:
                own, lead, among = (
                    own + 1,
                    lead + (use - first < LEAD_WORDS),
                    among + (sentences[use] > sentences[last]),
                )
                last, use = use, next_uses[use]
            counts[USES], counts[LEAD_USES], counts[SENTENCES] = own, lead, among
            counts[FIRST_SENTENCE], counts[FIRST_CLAUSE] = sentences[word] - sentences[first], clause
            counts[PLACE_IN_SENTENCE], counts[LETTERS] = word - opening, ends[word] - starts[word]
            counts[OTHER_STORIES], counts[USES_ELSEWHERE] = spread[kinds[word]] - 1, uses[kinds[word]] - own
            counts[STORY_WORDS], counts[STORIES] = length, len(stories) - 1
            for piece in range(COUNTS):
                evidence[entry, piece] = _LOGS[min(counts[piece], len(_LOGS) - 1)]

            role, is_term = roles[word], terms[word] >= 0
            evidence[entry, LAST_USE], evidence[entry, IN_QUOTES] = (last - first) / length, marks[word] & QUOTED > 0
            evidence[entry, SPREAD] = counts[OTHER_STORIES] / max(1, len(stories) - 2)
            evidence[entry, IS_TERM], evidence[entry, IS_NUMBER] = is_term, role == NUMBER
            evidence[entry, IS_NAME], evidence[entry, IS_NOUN] = role == NAME, role == NOUN
            evidence[entry, IS_VERB], evidence[entry, IS_TIME] = role == VERB, role == TIME
            evidence[entry, AFTER_NAME] = (gaps[word] == 0) & (roles[word - 1] == NAME)
            evidence[entry, BEFORE_NAME] = (gaps[word + 1] == 0) & (roles[word + 1] == NAME)
