"""Archives to train the starter weights on: each show as it is, in small parts, and rearranged."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchmarks import corpora  # isort: skip  (first, since it pins numpy to one thread)

import msgspec
import numpy as np

from storyseg.analysis.document import Document, analyse
from storyseg.chains.score import fit_chains
from storyseg.fitting.groups import ALL
from storyseg.fitting.method import get_method
from storyseg.fitting.statistics import Counts
from storyseg.methods.fused.features import Features, training_features
from storyseg.methods.fused.markers import Markers, find_markers
from storyseg.methods.fused.topicality import NO_PRIOR, Prior
from storyseg.methods.fused.vocabulary import learn_vocabulary
from storyseg.program import Program
from storyseg.settings import Settings
from tools import simulation
from tools.priors import Uses, priors_of

STYLES = {
    "long": simulation.long_stories,
    "loose": simulation.loose_stories,
    "briefs": simulation.runs_of_briefs,
    "short": simulation.short_stories,
    "formulaic": simulation.formulaic_stories,
    "excerpts": simulation.excerpts,
    "single": simulation.single_stories,
}
WHOLE, SIZES = 125, (1, 4, 14)  # programs in an archive
PROGRAMS_BY_WEIGHT = 90
SENTENCES = {"single": 500, "formulaic": 500}  # the styles that are given fewer


class Archive(NamedTuple):
    show: str
    style: str  # "whole", "real", "packaged", "cipher", or one of `STYLES`
    language: str
    broadcasters: list[str]  # of each program
    programs: list[Features]
    markers: list[Markers]

    def without(self, fold: int | None) -> Archive:
        """The programs of the other folds' broadcasters."""
        kept = [index for index, name in enumerate(self.broadcasters) if corpora.fold_of(name) != fold]
        if corpora.fold_of(corpora.SHOWS[self.show].broadcaster) == fold:
            kept = []
        return Archive(*self[:3], *([column[index] for index in kept] for column in self[3:]))


def features_of(documents: list[Document], prior: Prior) -> list[Features]:
    """As a fit without labels would extract them."""
    counts, vocabulary = Counts(), learn_vocabulary(documents, prior)
    for document in documents:
        counts.add(document, None, get_method("chains"))
    chains = fit_chains(counts.endpoints_of(ALL, False), Settings().distribution)
    return [training_features(document, vocabulary, chains, counts.background) for document in documents]


def simulate(shows: Iterable[str], uses: Uses, scale: float = 1) -> Iterator[Archive]:
    """`scale` shrinks the number of programs. A show's prior never saw its broadcaster, as a user's will not have."""
    for show in shows:
        generator = np.random.default_rng(0)
        _, broadcaster, weight, news = corpora.SHOWS[show]
        priors = priors_of(uses, {name for _, name in uses} - {broadcaster})
        programs = corpora.load(corpora.files_of(show)[0], round(scale * max(36, PROGRAMS_BY_WEIGHT * weight)) + 2)
        if show in corpora.ALL_NEWS:
            programs = [msgspec.structs.replace(program, non_story_starts=[]) for program in programs]
        for part in np.array_split(np.arange(len(programs)), -(-len(programs) // WHOLE)):
            yield _archive(show, "whole", [programs[index] for index in part], priors, generator)
        programs = [program for program in programs if corpora.broadcaster_of(show, program) == broadcaster]
        styles = [
            "real",
            "real",
            *["packaged"] * (show in corpora.ALL_NEWS),
            *["cipher"] * (programs[0].language == "en"),
        ]
        for style in [*styles, *STYLES] if news else ():
            for size in SIZES:
                sentences = scale * weight**0.7 * SENTENCES.get(style, 1500 if style in STYLES else 3000)
                while sentences > 0:
                    first = generator.integers(max(1, len(programs) - size + 1))
                    drawn = _restyled(programs, first, size, style, generator)
                    archive = _archive(show, style, drawn, priors, generator)
                    sentences -= 30 + sum(len(program.evidence) for program in archive.programs)
                    yield archive


def _restyled(
    programs: list[Program], first: int, size: int, style: str, generator: np.random.Generator
) -> list[Program]:
    drawn = programs[first : first + size]
    if style == "real":
        return drawn
    if style == "cipher":
        return list(map(simulation.enciphered, drawn))
    shows = list(map(simulation.take_apart, drawn))
    shows = STYLES[style](shows, generator)[:size] if style in STYLES else shows
    kinds = drawn[0].non_story_starts is not None
    if style == "packaged" or (kinds and style not in ("excerpts", "single") and generator.random() < 0.3):
        shows = simulation.add_packaging(shows, simulation.take_apart(programs[first - 1]), generator)
    one_line = generator.random() < 0.08
    rebuilt = [simulation.put_together(show, drawn[0].language, one_line) for show in shows]
    return rebuilt if kinds else [msgspec.structs.replace(program, non_story_starts=None) for program in rebuilt]


def _archive(
    show: str, style: str, programs: list[Program], priors: dict[str, Prior], generator: np.random.Generator
) -> Archive:
    documents = [analyse(program, Settings()) for program in programs]
    if len(programs) <= max(SIZES) and generator.random() < 0.3:
        documents = [document.fragmented() for document in documents]
    broadcasters = [corpora.broadcaster_of(show, program) for program in programs]
    language = documents[0].language
    lacks_prior = len(programs) <= max(SIZES) and generator.random() < 0.15  # as most languages do
    features = features_of(documents, NO_PRIOR if lacks_prior else priors.get(language, NO_PRIOR))
    return Archive(show, style, language, broadcasters, features, list(map(find_markers, documents)))
