"""Learning from a sample of programs: cue phrases from their labels or from their own likely boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints
from storyseg.chains.score import ChainFit
from storyseg.fitting.background import Background
from storyseg.methods.fused.cues import Phrases, cue_scores, find_phrases, learn_cues
from storyseg.methods.fused.decoding import Candidates, Lengths, gather_candidates, judge_candidates
from storyseg.methods.fused.delivery import Delivery
from storyseg.methods.fused.evidence import COLUMNS, gather_evidence
from storyseg.methods.fused.grams import find_grams
from storyseg.methods.fused.network import BOUNDARY, NON_STORY, Network, logit, predict, sigmoid
from storyseg.methods.fused.vocabulary import Usage

MIN_CUE_PROGRAMS = 3
SELF_TRAINING_ROUNDS = 2
STORY_SECONDS_RANGE = (15, 600)  # what the starter weights have seen


@dataclass
class Case:
    """All that the network reads of a program, without the program."""

    evidence: Floats
    phrases: Phrases
    delivery: Delivery
    times: Floats
    tolerance: float
    pace: float  # seconds of `times` for each second at the nominal speaking rate
    targets: Floats | None  # a column for each of the network's outputs; NaN where the labels do not say

    def set_story_length(self, seconds: float) -> None:
        """The mean, at the nominal speaking rate."""
        self.evidence[:, COLUMNS["story length"]] = np.log(np.clip(seconds, *STORY_SECONDS_RANGE) / 80)

    def add_cues(self, weights: Ints, labelled_share: float) -> None:
        columns = self.evidence[:, COLUMNS["cues"]]
        columns[:, :2] = cue_scores(self.phrases, weights) / 3
        columns[:, 2:] = 1, labelled_share

    def add_non_story_cues(self, weights: Ints) -> None:
        self.evidence[:, COLUMNS["non-story cues"]] = cue_scores(self.phrases, weights) / 3

    def log_odds(self, network: Network, second_opinion: Network | None = None) -> tuple[Floats, Floats]:
        """Of a boundary at each gap, and of each sentence being no part of a story."""
        evidence = self.evidence.astype(np.float32, copy=False)
        outputs = predict(network, evidence)
        if second_opinion is not None:  # the mean is of chances, so that an overconfident network has no veto
            chances = (sigmoid(outputs) + sigmoid(predict(second_opinion, evidence))) / 2
            outputs = logit(np.clip(chances, 1e-6, 1 - 1e-6))
        boundary = self.delivery.adjust(outputs[:, BOUNDARY])
        boundary[0] = -20
        return boundary, outputs[:, NON_STORY]

    def candidates(self, chances: Floats) -> Candidates:
        """Their times, like all story lengths within this method, are at the nominal speaking rate."""
        return gather_candidates(chances, self.times / self.pace, self.tolerance / self.pace)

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


def make_case(document: Document, usage: Usage, chains: ChainFit, background: Background) -> Case:
    grams = find_grams(document)
    evidence = gather_evidence(document, grams, usage, chains, background)
    pace = float(np.clip((document.duration + 1) / (grams.clock[-1] + 1), 0.2, 5))
    return Case(evidence, find_phrases(grams), Delivery(document), document.times, document.tolerance, pace, None)


def make_lesson(document: Document, usage: Usage, chains: ChainFit, background: Background) -> Case:
    """A case to be kept for learning: with its labels, if it has any, and in half the memory."""
    case = make_case(document, usage, chains, background)
    case.evidence = case.evidence.astype(np.float16)
    if document.labels is not None:
        case.targets = np.zeros((document.size, 2), np.float32)
        case.targets[document.labels, BOUNDARY] = 1
        case.targets[:, NON_STORY] = np.nan if document.non_story_labels is None else document.non_story_labels
    return case


def teach_cues(cases: Sequence[Case], network: Network, labelled_share: float) -> Ints:
    """Learn cues and add them to the cases. Without labels, a case's targets are what the network now makes of it."""
    targets = [case.chances(network) if case.targets is None else case.targets[:, BOUNDARY] for case in cases]
    weights = learn_cues([case.phrases for case in cases], targets, epochs=3 if labelled_share == 1 else 2)
    for case in cases:
        case.add_cues(weights, labelled_share)
    return weights


def teach_non_story_cues(cases: Sequence[Case]) -> Ints | None:
    known = [(case.phrases, case.targets[:, NON_STORY]) for case in cases if case.targets is not None]
    known = [(phrases, targets) for phrases, targets in known if not np.isnan(targets[0])]
    if sum(targets.any() for _, targets in known) < MIN_CUE_PROGRAMS:
        return None
    weights = learn_cues([phrases for phrases, _ in known], [targets for _, targets in known], epochs=2)
    for case in cases:
        case.add_non_story_cues(weights)
    return weights
