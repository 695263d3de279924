"""How the broadcasters of each language use words, for the priors that ship with the starter weights."""

from collections import defaultdict
from collections.abc import Container, Iterable

from benchmarks import corpora
from storyseg.analysis.document import analyse
from storyseg.methods.fused.grams import find_grams
from storyseg.methods.fused.topicality import Prior, WordUse, learn_prior
from storyseg.settings import Settings

PROGRAMS = 150  # of a show, at most
PASSAGES = 3000  # and a third as many of talk, which would otherwise outweigh the news

type Uses = dict[tuple[str, str], WordUse]  # by language and broadcaster


def count_words(shows: Iterable[str], scale: float = 1) -> Uses:
    uses: Uses = defaultdict(WordUse)
    for show in shows:
        language, broadcaster, _, news = corpora.SHOWS[show]
        most = uses[language, broadcaster].passages + (PASSAGES if news else PASSAGES // 3)
        for program in corpora.load(corpora.files_of(show)[0], round(scale * PROGRAMS) + 2):
            if uses[language, broadcaster].passages < most and corpora.broadcaster_of(show, program) == broadcaster:
                uses[language, broadcaster].add(find_grams(analyse(program, Settings())))
    return uses


def priors_of(uses: Uses, broadcasters: Container[str]) -> dict[str, Prior]:
    return {
        language: learn_prior([use for (own, name), use in uses.items() if own == language and name in broadcasters])
        for language in sorted({language for language, _ in uses})
    }
