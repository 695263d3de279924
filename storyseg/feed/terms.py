"""A story's key terms: a few names and phrases for people to read, then the words by which to link it to others."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from storyseg.arrays import HASH_FACTOR, Floats, Ints, compiled, subroutine
from storyseg.feed.cues import SAYING
from storyseg.feed.salience import ANY, MANDARIN, RARITY, SHOW_RARITY, SPREAD, USES, Vocabulary
from storyseg.feed.words import JOINED, POSSESSIVE, Words
from storyseg.languages import ADVERB, NAME, NOUN, NUMBER, OTHER_WORD, VERB
from storyseg.languages.text import decode

END = "\0"
PHRASES = 5
KEY_TERMS = 30
MAX_PHRASE_WORDS = 4
MAX_CHINESE_PHRASE = 12  # characters
USES_TRIED = 3  # of a word, in search of its phrase
VERB_SHARE = 0.6  # of a noun's weight. Among the phrases only Chinese has verbs, since it names events by them
NEIGHBOUR_SHARE = 0.3  # of a Chinese word's salience, from which the noun beside it joins its phrase
SHOW_WORD = 0.6  # of its weight, lost by a word that every other story has
COMMON = 1.5  # the rarity below which a word such as "people" says less to a reader
LIGHTEST = 0.1  # of a story's heaviest term


class KeyTerms(NamedTuple):
    """Those of a program's stories, one after another, without a Python object for each."""

    names: str  # each followed by `END`
    weights: Floats
    counts: Ints  # for each story

    def by_story(self) -> list[dict[str, float]]:
        pairs = zip(self.names.split(END), self.weights.tolist(), strict=False)
        return [dict(islice(pairs, count)) for count in self.counts.tolist()]


def choose_terms(characters: Ints, words: Words, vocabulary: Vocabulary, salience: Floats, networks: Ints) -> KeyTerms:
    """Heaviest first. The weights of a story's terms have length 1."""
    names, weights, counts = _choose_terms(characters, words, vocabulary, salience, networks)
    return KeyTerms(decode(names), weights, counts)


@compiled
def _choose_terms(
    characters: Ints, words: Words, vocabulary: Vocabulary, salience: Floats, networks: Ints
) -> tuple[Ints, Floats, Ints]:
    room, counts, length = len(networks) * KEY_TERMS, np.zeros(len(networks), np.int64), 0
    spans, weights = np.empty((2, room), np.int64), np.empty(room)
    for term in range(_choose(words, vocabulary, salience, networks, spans, weights, counts)):
        length += spans[1, term] - spans[0, term] + 1
    names = np.empty(length, np.uint32)
    length, kept = _spell(characters, spans, weights, counts, names)
    return names[:length], weights[:kept], counts


@subroutine
def _spell(characters: Ints, spans: Ints, weights: Floats, counts: Ints, names: Ints) -> tuple[int, int]:
    """Copies the terms' text, but no spelling that a story has already. Returns its length and their number."""
    spellings, term, kept, length = np.empty(KEY_TERMS, np.int64), 0, 0, 0
    for story in range(len(counts)):
        count = 0
        for _ in range(counts[story]):
            start, spelling = length, 0
            for at in range(spans[0, term], spans[1, term]):
                names[length] = characters[at] or ord(" ")
                spelling, length = (spelling + names[length]) * HASH_FACTOR, length + 1
            if spelling in spellings[:count]:
                length = start
            else:
                names[length], spellings[count], weights[kept] = 0, spelling, weights[term]
                length, count, kept = length + 1, count + 1, kept + 1
            term += 1
        counts[story] = count
    return length, kept


@subroutine
def _choose(
    words: Words, vocabulary: Vocabulary, salience: Floats, networks: Ints, spans: Ints, weights: Floats, counts: Ints
) -> int:
    """Writes the stories' terms one after another, and returns how many there are."""
    _, starts, ends, terms, marks, roles, _, _ = words
    bounds, entries, next_uses, firsts, evidence = vocabulary[:5]
    merits, linking = np.zeros(len(salience), np.float32), np.zeros(len(salience), np.float32)
    order, size = np.zeros(KEY_TERMS, np.int64), 0
    plainest = firsts.copy()  # the shortest spelling is the likeliest to be another story's too
    for story in range(len(networks)):
        first, end, mandarin, opening = bounds[story], bounds[story + 1], networks[story] == MANDARIN, size
        for entry in range(first, end):
            word = firsts[entry]
            if ends[word] - starts[word] < 2 or marks[word] & SAYING or (terms[word] < 0 and roles[word] != VERB):
                continue
            rarity = evidence[entry, SHOW_RARITY if networks[story] == ANY else RARITY]
            if terms[word] >= 0:
                rarity = (rarity + evidence[entry, SHOW_RARITY]) / 2
            # A word that nearly all of the program's stories use names the show.
            share = (1 if terms[word] >= 0 else VERB_SHARE) * (1 - SHOW_WORD * evidence[entry, SPREAD] ** 2)
            linking[entry] = share * rarity * np.sqrt(evidence[entry, USES] * np.sqrt(salience[entry]))
            merits[entry] = share * salience[entry] * (mandarin or terms[word] >= 0) * min(1, rarity / COMMON)
            while word >= 0:
                if ends[word] - starts[word] < ends[plainest[entry]] - starts[plainest[entry]]:
                    plainest[entry] = word
                word = next_uses[word]

        for entry in order[: _heaviest(merits, first, end, order[: 3 * PHRASES])]:
            if merits[entry] > 0 and size - opening < PHRASES:
                start, last = _phrase(words, vocabulary, salience, merits, entry, mandarin)
                weight, place = 0.0, size
                for word in range(start, last + 1):
                    merits[entries[word]], weight = -1, max(weight, linking[entries[word]])
                if start == last:
                    start, last, linking[entry] = plainest[entry], plainest[entry], 0
                while place > opening and weights[place - 1] < weight:
                    weights[place], spans[0, place], spans[1, place] = (
                        weights[place - 1],
                        spans[0, place - 1],
                        spans[1, place - 1],
                    )
                    place -= 1
                weights[place], spans[0, place], spans[1, place], size = weight, starts[start], ends[last], size + 1

        # The phrases must be the heaviest. They meet the words that would outweigh them half way.
        rest, ceiling = order[: _heaviest(linking, first, end, order[: KEY_TERMS - PHRASES])], np.inf
        if size > opening:
            lightest = weights[size - 1]
            ceiling = np.sqrt(lightest * max(lightest, linking[rest[0]] if len(rest) else 0))
            for place in range(opening, size):
                weights[place] = max(weights[place], ceiling)
        for entry in rest:
            if size > opening and linking[entry] < LIGHTEST * weights[opening]:
                break
            word = plainest[entry]
            weights[size], spans[0, size], spans[1, size] = (
                min(0.99 * ceiling, linking[entry]),
                starts[word],
                ends[word],
            )
            size += 1
        squares = 0.0
        for place in range(opening, size):
            squares += weights[place] ** 2
        for place in range(opening, size):
            weights[place] = max(1, round(1e4 * weights[place] / np.sqrt(squares))) / 1e4
        counts[story] = size - opening
    return size


@subroutine
def _heaviest(values: Floats, first: int, end: int, best: Ints) -> int:
    """Fill `best` with the places of the largest positive values, the earlier of equals first. Returns how many."""
    count, least = 0, np.float32(0)
    for entry in range(first, end):
        if values[entry] > least:
            count = min(count + 1, len(best))
            place = count - 1
            while place and values[best[place - 1]] < values[entry]:
                best[place] = best[place - 1]
                place -= 1
            best[place] = entry
            least = values[best[count - 1]] if count == len(best) else least
    return count


@subroutine
def _phrase(
    words: Words, vocabulary: Vocabulary, salience: Floats, merits: Floats, entry: int, mandarin: bool
) -> tuple[int, int]:
    """The first and last word of the best phrase around one of an entry's first uses. A merit of -1 means taken."""
    _, starts, ends, terms, marks, roles, gaps, forms = words
    entries, next_uses, firsts = vocabulary[1:4]
    seed = firsts[entry]
    best, most = (seed, seed), 0.0
    for _ in range(USES_TRIED):
        first = last = seed
        mass = 0.0
        for step in (1, -1):
            while last - first + 1 < MAX_PHRASE_WORDS + mandarin:
                word = last if step > 0 else first
                other, right = word + step, max(word, word + step)
                if gaps[right] != JOINED or marks[right - 1] & POSSESSIVE or entries[other] in (-1, entry):
                    break
                if merits[entries[other]] < 0 or (
                    mandarin and ends[max(last, other)] - starts[min(first, other)] > MAX_CHINESE_PHRASE
                ):
                    break
                together, uses, use = 0, 0, firsts[entries[word]]
                while use >= 0:
                    # Past a story's opening only terms have entries.
                    together += entries[use + step] == entries[other] or forms[use + step] == forms[other]
                    uses, use = uses + 1, next_uses[use]
                role, nominal, usual = roles[other], terms[other] >= 0, 2 * together >= uses
                if mandarin:
                    single = ends[other] - starts[other] == 1
                    if single:  # part of a name that the dictionary lacks, unless it is a number's unit
                        joins = usual and role in (NAME, NOUN) and roles[other - 1] != NUMBER
                    else:
                        joins = together > 1 and usual and (nominal or role in (VERB, OTHER_WORD))
                        joins |= nominal and salience[entries[other]] > NEIGHBOUR_SHARE * salience[entry]
                else:
                    # Without its capital, the first word of a name can read as an adverb: "south", "north".
                    modifies = role == OTHER_WORD or (role == ADVERB and roles[word] == NAME)
                    joins = together > 1 and (nominal or (modifies and step < 0))
                    joins = usual and (joins or (nominal and role == NAME == roles[word]))
                if not joins or marks[other] & SAYING:
                    break
                first, last, mass = min(first, other), max(last, other), mass + salience[entries[other]]
        if mass > most:
            best, most = (first, last), mass
        seed = next_uses[seed]
        if seed < 0:
            break
    return best
