import math
from collections import Counter

import numpy as np
import pytest

from storyseg.analysis.document import analyse
from storyseg.fitting.background import BUCKETS, PASSAGE_SECONDS, Background
from storyseg.settings import Settings
from tests.storyseg.support import newscast


def test_a_term_counts_once_in_each_passage():
    document, background = analyse(newscast("p", pause=130), Settings()), Background()
    background.add(document)
    passages = [time // PASSAGE_SECONDS for time in document.times[:-1]]
    held = {
        (passages[at], term % BUCKETS) for at, term in zip(document.term_sentences, document.terms.ids, strict=True)
    }
    counts = Counter(bucket for _, bucket in held)
    assert background.passages == len(set(passages))
    assert {bucket: background.counts[bucket] for bucket in np.flatnonzero(background.counts)} == counts
    expected = [math.log((len(set(passages)) + 2) / (counts[term % BUCKETS] + 1)) for term in document.terms.ids]
    assert background.rarity(document.terms.ids) == pytest.approx(expected)
