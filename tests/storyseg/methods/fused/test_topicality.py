from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from storyseg.methods.fused.grams import find_grams
from storyseg.methods.fused.starter import prior_for
from storyseg.methods.fused.topicality import BUCKETS, NO_PRIOR, PASSAGE_SECONDS, WordUse, learn_prior
from tests.storyseg.support import analysed, newscast, texts_of


def use_of(*programs):
    use = WordUse()
    for texts in programs:
        use.add(find_grams(analysed(texts, "en")))
    return use


def bucket_of(word):
    return int(find_grams(analysed(word, "en")).words[0]) % BUCKETS


def test_counts_match_a_loop_over_the_passages():
    programs, counts, carried = [texts_of(newscast(name)) for name in "ab"], Counter(), Counter()
    for texts in programs:
        grams, passages = find_grams(analysed(texts, "en")), defaultdict(set)
        for seconds, (first, end) in zip(grams.clock, pairwise(grams.bounds), strict=False):
            passages[seconds // PASSAGE_SECONDS].update((grams.words[first:end] % BUCKETS).tolist())
        for earlier, words in pairwise([set(), *passages.values()]):
            counts.update(words)
            carried.update(earlier & words)
    use = use_of(*programs)
    for found, expected in ((use.counts, counts), (use.carried, carried)):
        assert {bucket: found[bucket] for bucket in np.flatnonzero(found).tolist()} == expected


def test_a_prior_holds_only_what_several_broadcasters_use():
    said = ["harbour ferry storm", "harbour ferry quay", "harbour ferry tide", "harbour storm storm"]
    prior = learn_prior([use_of([text]) for text in said])
    assert set(prior.buckets.tolist()) == {bucket_of("harbour"), bucket_of("ferry")}
    assert not len(learn_prior([use_of([text]) for text in said[:2]]).buckets)


def test_one_short_program_knows_its_function_words_from_the_prior():
    use = use_of(["They said that the volcano would erupt, and the volcano did."])
    plain, informed = use.topicality(NO_PRIOR), use.topicality(prior_for("en"))
    assert plain[bucket_of("that")] == plain[bucket_of("volcano")]
    assert informed[bucket_of("that")] < informed[bucket_of("volcano")] / 3


def test_an_archive_outweighs_the_prior():
    """To a show on nothing else, its subject marks no topic."""
    prior, bucket = prior_for("en"), bucket_of("election")
    days = [[f"{text} The election goes on." for text in texts_of(newscast(f"day-{day}"))] for day in range(40)]
    assert use_of(*days).topicality(prior)[bucket] < WordUse().topicality(prior)[bucket] / 4
