"""Mutual information between content words, from the passages of the archive's sample."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, owners
from storyseg.methods.streamsage.bands import band_products, incidence
from storyseg.methods.streamsage.frequency import is_content, passage_of_terms

MAX_VOCABULARY = 12_000
MAX_ASSOCIATES = 24  # for each word
MIN_SHARED_PASSAGES = 4
MIN_INFORMATION = 0.3
_WORDS_AT_ONCE = 500

# A sorted "vocabulary" of term ids, and a matrix over it in compressed rows: "bounds", "associates", "information".
Associations = dict[str, Any]


def fit_associations(documents: Iterable[Document], common: Ints) -> Associations:
    holds, vocabulary = _passage_matrix(documents, common)
    by_word = holds.T.tocsr()
    frequency = np.diff(by_word.indptr)
    columns = [(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0))]
    for first in range(0, len(vocabulary), _WORDS_AT_ONCE):
        shared = by_word[first : first + _WORDS_AT_ONCE] @ holds
        words, others = first + owners(shared.indptr), shared.indices
        often = (shared.data >= MIN_SHARED_PASSAGES) & (words != others)
        words, others = words[often], others[often]
        information = mutual_information(shared.data[often], frequency[words], frequency[others], holds.shape[0])
        order = np.lexsort((others, -information, words))
        rank = np.arange(len(order)) - np.searchsorted(words, words)
        best = order[(rank < MAX_ASSOCIATES) & (information[order] >= MIN_INFORMATION)]
        columns.append((words[best], others[best], information[best]))
    words, others, information = map(np.concatenate, zip(*columns, strict=True))
    return {
        "vocabulary": vocabulary,
        "bounds": np.searchsorted(words, np.arange(len(vocabulary) + 1)).astype(np.int32),
        "associates": others.astype(np.int32),
        "information": information.round(2).astype(np.float32),
    }


def mutual_information(shared: Floats, first: Ints, second: Ints, passages: int) -> Floats:
    """Pointwise, normalised so that 0 is chance and 1 always together. One meeting is put down to luck."""
    together = (shared.astype(np.float64) - 1) / passages
    return np.log(together / (first / passages) / (second / passages)) / -np.log(together)


def association_band(document: Document, associations: Associations, width: int) -> Floats:
    """For each pair of nearby sentences, the summed information between their different content words."""
    vocabulary, size = associations["vocabulary"], len(associations["vocabulary"])
    if not size:
        return np.zeros((document.size, width))
    known, words = _look_up(vocabulary, document.terms.ids)
    holds = incidence(document.term_sentences[known], words, (document.size, size))
    matrix = csr_array((associations["information"], associations["associates"], associations["bounds"]), (size, size))
    return band_products(holds @ matrix, holds, width)


def _look_up(vocabulary: Ints, ids: Ints) -> tuple[Ints, Ints]:
    """Which of the ids are in the vocabulary, and where."""
    places = np.searchsorted(vocabulary, ids)
    known = np.flatnonzero(np.append(vocabulary, -1)[places] == ids)
    return known, places[known]


def _passage_matrix(documents: Iterable[Document], common: Ints) -> tuple[csr_array, Ints]:
    """Which passages hold which of the most frequent content words, and those words' ids."""
    keys, count = [np.zeros(0, np.int64)], 0
    for document in documents:
        passages = passage_of_terms(document)
        keys.append(np.unique(((count + passages) << 32 | document.terms.ids)[is_content(document, common)]))
        count += int(passages.max(initial=-1)) + 1
    rows, ids = np.divmod(np.concatenate(keys), 1 << 32)
    words, frequency = np.unique(ids, return_counts=True)
    frequent = np.argsort(-frequency, kind="stable")[:MAX_VOCABULARY]
    vocabulary = np.sort(words[frequent[frequency[frequent] >= MIN_SHARED_PASSAGES]]).astype(np.int32)
    known, columns = _look_up(vocabulary, ids)
    return incidence(rows[known], columns, (count, len(vocabulary))), vocabulary
