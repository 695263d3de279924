"""Give each story of a program its key terms and its title."""

from typing import NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Ints, compiled
from storyseg.feed.salience import ANY, ENGLISH, MANDARIN, Vocabulary, list_vocabulary, predict, shipped_weights
from storyseg.feed.terms import KeyTerms, choose_terms
from storyseg.feed.titles import choose_titles, list_spans
from storyseg.feed.words import Words, find_words
from storyseg.fitting.background import Background
from storyseg.passes import Passes

_NETWORKS = {"en": ENGLISH, "zh": MANDARIN, "yue": MANDARIN, "wuu": MANDARIN}


class StoryWords(NamedTuple):
    words: Words
    stories: Ints  # each story's first word, followed by the number of words
    vocabulary: Vocabulary
    networks: Ints  # for each story
    title_lengths: Ints


def name_stories(document: Document, edges: Ints, background: Background) -> Passes[tuple[KeyTerms, list[str]]]:
    """Key terms and a title for the stories that start at the gaps in `edges`, whose last entry is the end."""
    weights, transcript, words = shipped_weights(), document.transcript, find_words(document)
    yield
    _, stories, vocabulary, networks, lengths = _by_story(document, words, edges, background, weights.usage)
    yield
    salience = predict(weights.words, networks, vocabulary.bounds, vocabulary.evidence)
    spans = list_spans(transcript.codes, words, stories, vocabulary, salience, networks, lengths)
    overlaps = predict(weights.titles, networks, spans.bounds, spans.evidence)
    titles = choose_titles(transcript.text, document.offsets[edges], words, spans, overlaps, networks)
    return choose_terms(transcript.characters, words, vocabulary, salience, networks), titles


def story_words(document: Document, edges: Ints, background: Background, usage: Ints) -> StoryWords:
    return _by_story(document, find_words(document), edges, background, usage)


def _by_story(document: Document, words: Words, edges: Ints, background: Background, usage: Ints) -> StoryWords:
    transcript, offsets = document.transcript, document.offsets[edges]
    if len(transcript.stretches) == 1:
        languages = [transcript.language_at(0)] * (len(edges) - 1)
    else:
        languages = list(map(transcript.language_at, (offsets[:-1] + offsets[1:]) // 2))
    stories = _first_words(words.starts, words.ends, offsets)
    return StoryWords(
        words,
        stories,
        list_vocabulary(words, stories, background, usage),
        np.array([_NETWORKS.get(language.code, ANY) for language in languages]),
        np.array([language.title_length for language in languages]),
    )


@compiled
def _first_words(starts: Ints, ends: Ints, offsets: Ints) -> Ints:
    """Also cuts short a word that runs on into the next story, as one can where every character has a space."""
    firsts, word = np.empty(len(offsets), np.int64), 0
    for story in range(len(offsets)):
        while starts[word] < offsets[story]:
            word += 1
        if word:
            ends[word - 1] = min(ends[word - 1], offsets[story])
        firsts[story] = word
    return firsts
