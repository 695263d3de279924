"""What the method reads of a program, and the cue phrases that it learns from several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints
from storyseg.chains.score import ChainFit
from storyseg.fitting.background import Background
from storyseg.methods.fused.contrast import Words
from storyseg.methods.fused.cues import Phrases, cue_scores, find_phrases, learn_cues
from storyseg.methods.fused.decoding import Candidates, Lengths, gather_candidates, judge_candidates
from storyseg.methods.fused.delivery import Delivery
from storyseg.methods.fused.evidence import COLUMNS, gather_evidence, word_weights
from storyseg.methods.fused.grams import find_grams
from storyseg.methods.fused.markers import Markers, marker_scores
from storyseg.methods.fused.network import BOUNDARY, NON_STORY, Network, predict, sigmoid
from storyseg.methods.fused.vocabulary import Vocabulary
from storyseg.passes import Passes, finish

MIN_CUE_PROGRAMS = 3
SELF_TRAINING_ROUNDS = 2
STORY_SECONDS_RANGE = (15, 600)  # what the starter weights have seen
CENTRAL_SECONDS = 80


@dataclass
class Features:
    """All that the method reads of a program, without the program."""

    evidence: Floats
    phrases: Phrases
    words: Words
    delivery: Delivery
    times: Floats
    tolerance: float
    pace: float  # seconds of `times` for each second at the nominal speaking rate
    targets: Floats | None = None  # a column for each of the network's outputs; NaN where the labels do not say

    def set_story_length(self, seconds: float) -> None:
        """The mean, at the nominal speaking rate."""
        shortest, longest = STORY_SECONDS_RANGE
        self.evidence[:, COLUMNS["story length"]] = np.log(min(max(seconds, shortest), longest) / CENTRAL_SECONDS)

    def add_markers(self, markers: Markers, table: Ints) -> None:
        self.evidence[:, COLUMNS["markers"]] = marker_scores(markers, table) / 2

    def add_cues(self, weights: Ints, labelled_share: float) -> None:
        columns = self.evidence[:, COLUMNS["cues"]]
        columns[:, :2] = cue_scores(self.phrases, weights) / 3
        columns[:, 2:] = 1, labelled_share

    def add_non_story_cues(self, weights: Ints) -> None:
        self.evidence[:, COLUMNS["non-story cues"]] = cue_scores(self.phrases, weights) / 3

    def log_odds(self, network: Network) -> tuple[Floats, Floats]:
        """Of a boundary at each gap, and of each sentence being no part of a story."""
        outputs = predict(network, self.evidence.astype(np.float32, copy=False))
        boundary = self.delivery.adjust(outputs[:, BOUNDARY])
        boundary[0] = -20
        return boundary, outputs[:, NON_STORY]

    def candidates(self, chances: Floats) -> Candidates:
        """Their times, like all story lengths within this method, are at the nominal speaking rate."""
        return gather_candidates(chances, self.times / self.pace, self.tolerance / self.pace, self.words)

    def chances(self, network: Network) -> Floats:
        return sigmoid(self.log_odds(network)[0])

    def true_edges(self) -> Floats:
        """The labelled boundaries' times, between the program's start and its end."""
        assert self.targets is not None
        return self.times[[0, *np.flatnonzero(self.targets[:, BOUNDARY]), -1]] / self.pace

    def parts_non_stories(self) -> bool:
        """Whether the labels put a boundary between one advert or teaser and the next."""
        assert self.targets is not None
        boundary, non_story = self.targets.T == 1
        return bool((boundary[1:] & non_story[1:] & non_story[:-1]).any())

    def judge(self, network: Network, lengths: Lengths) -> Floats:
        candidates = self.candidates(self.chances(network))
        return judge_candidates(candidates, lengths, self.true_edges()[1:-1], self.tolerance / self.pace)


def extract_features(
    document: Document, vocabulary: Vocabulary, chains: ChainFit, background: Background
) -> Passes[Features]:
    grams = find_grams(document)
    weights = word_weights(document, grams, vocabulary)
    evidence = yield from gather_evidence(document, grams, weights, vocabulary, chains, background)
    pace = min(max((document.duration + 1) / (float(grams.clock[-1]) + 1), 0.2), 5)
    words = Words(grams.words.astype(np.uint16), weights, grams.bounds)
    return Features(evidence, find_phrases(grams), words, Delivery(document), document.times, document.tolerance, pace)


def training_features(document: Document, vocabulary: Vocabulary, chains: ChainFit, background: Background) -> Features:
    """Features to be kept for learning: with the labels, if there are any."""
    program = finish(extract_features(document, vocabulary, chains, background))
    if document.labels is not None:
        program.evidence = program.evidence.astype(np.float16)  # three times as many of these are kept
        program.targets = np.zeros((document.size, 2), np.float32)
        program.targets[document.labels, BOUNDARY] = 1
        program.targets[:, NON_STORY] = np.nan if document.non_story_labels is None else document.non_story_labels
    return program


def teach_cues(programs: Sequence[Features], network: Network, labelled_share: float) -> Ints:
    """Learn cues and add them to the programs. Without labels, the targets are the network's chances."""
    for _ in range(1 if labelled_share == 1 else SELF_TRAINING_ROUNDS):
        targets = [each.chances(network) if each.targets is None else each.targets[:, BOUNDARY] for each in programs]
        weights = learn_cues([program.phrases for program in programs], targets, epochs=3 if labelled_share == 1 else 2)
        for program in programs:
            program.add_cues(weights, labelled_share)
    return weights


def teach_non_story_cues(programs: Sequence[Features]) -> Ints | None:
    known = [(program.phrases, program.targets[:, NON_STORY]) for program in programs if program.targets is not None]
    known = [(phrases, targets) for phrases, targets in known if not np.isnan(targets[0])]
    if sum(targets.any() for _, targets in known) < MIN_CUE_PROGRAMS:
        return None
    weights = learn_cues([phrases for phrases, _ in known], [targets for _, targets in known], epochs=2)
    for program in programs:
        program.add_non_story_cues(weights)
    return weights
