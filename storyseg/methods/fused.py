"""The default method: a small network weighs cohesion, chains, grammar and cue phrases at every gap."""

from typing import Any

import numpy as np

from storyseg.arrays import Flags, Floats, Ints
from storyseg.background import Background
from storyseg.chain_score import fit_chains
from storyseg.document import Document
from storyseg.fusion import starter
from storyseg.fusion.cues import merge_folds
from storyseg.fusion.decoding import choose_boundaries
from storyseg.fusion.granularity import infer_story_length, labelled_story_length
from storyseg.fusion.learning import (
    MIN_CUE_PROGRAMS,
    SELF_TRAINING_ROUNDS,
    Case,
    make_case,
    make_lesson,
    teach_cues,
    teach_non_story_cues,
)
from storyseg.fusion.network import BATCH_GAPS, Example, Network, Schedule, predict, sigmoid, train
from storyseg.fusion.phrases import list_phrases
from storyseg.fusion.usage import learn_usage
from storyseg.methods import Method, Parameters, Segmentation, Training
from storyseg.sample import Documents
from storyseg.settings import Settings

UNLABELLED_SLOTS = 1400  # of the sample. Labelled programs are all used
FRAGMENTED_SLOTS = 500
PHRASE_SLOTS = 400
EPOCHS, MAX_STEPS = 16, 6000


def fit(training: Training) -> Parameters:
    start, labelled = starter.starter(), training.documents[: training.labelled]
    documents = max(labelled, training.documents.within(UNLABELLED_SLOTS), key=len)
    chains, usage = fit_chains(training.endpoints, training.settings.distribution), learn_usage(documents)
    cases = [make_lesson(document, usage, chains, training.background) for document in documents]
    known_length = labelled_story_length(cases) if labelled else None
    story_seconds = known_length or infer_story_length(cases, training.language, start["story_length"])
    parameters = {
        "chains": chains,
        "usage": usage,
        "story_seconds": round(story_seconds, 1),
        "network": start["network"],
        "calibration": start["calibration"],
        "labelled_share": len(labelled) / max(1, len(documents)),
    }

    # A series can lose its punctuation with a change of recogniser, so some labels are learned in that form too.
    fragmented = (document.fragmented() for document in labelled.within(FRAGMENTED_SLOTS))
    cases += [make_lesson(document, usage, chains, training.background) for document in fragmented]
    for case in cases:
        case.set_story_length(training.settings.story_length or story_seconds)
    if len(documents) >= MIN_CUE_PROGRAMS:
        parameters |= _learn_cues(cases, documents, parameters)
    if labelled:
        parameters["network"] = _fine_tune(start["network"], cases)
    return parameters


def _learn_cues(cases: list[Case], documents: Documents, parameters: Parameters) -> Parameters:
    network, share = parameters["network"], parameters["labelled_share"]
    for _ in range(1 if share == 1 else SELF_TRAINING_ROUNDS):
        cues = teach_cues(cases, network, share)
    learned: dict[str, Any] = {"cues": merge_folds(cues) if share == 1 else cues}
    if (non_story_cues := teach_non_story_cues(cases)) is not None:
        learned["non_story_cues"] = merge_folds(non_story_cues)
    shown = zip(documents[: len(documents.within(PHRASE_SLOTS))], cases, strict=False)
    learned["cue_phrases"] = list_phrases(
        (document, _decide(case, parameters).boundaries if document.labels is None else document.labels)
        for document, case in shown
    )
    return learned


def _fine_tune(network: Network, cases: list[Case]) -> Network:
    """A few labels move the starter weights a little; many replace them."""
    examples = []
    for case in cases:
        if case.targets is not None:
            # Where the labels say nothing of adverts and the like, hold on to what the starter weights say.
            believed = sigmoid(predict(network, case.evidence.astype(np.float32)))
            examples.append(Example(case.evidence, np.where(np.isnan(case.targets), believed, case.targets)))
    gaps = sum(len(example.evidence) for example in examples)
    steps = min(MAX_STEPS, 20 + EPOCHS * gaps // BATCH_GAPS)
    plenty = gaps / (gaps + 100_000)
    return train(network, examples, Schedule(steps, 3e-4 + 2.5e-3 * plenty, 0.3, 1 - plenty, noise=0.25, drift=0.1))


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    case = make_case(document, parameters["usage"], parameters["chains"], background)
    case.set_story_length(settings.story_length or parameters["story_seconds"])
    if "cues" in parameters:
        case.add_cues(parameters["cues"], parameters["labelled_share"])
    if "non_story_cues" in parameters:
        case.add_non_story_cues(parameters["non_story_cues"])
    return _decide(case, parameters)


def _decide(case: Case, parameters: Parameters) -> Segmentation:
    boundary_odds, non_story_odds = case.log_odds(parameters["network"])
    chances = sigmoid(boundary_odds)
    boundaries, confidence = choose_boundaries(chances, case.times, case.tolerance, parameters["calibration"])
    return Segmentation(chances, boundaries, confidence, _mostly(sigmoid(non_story_odds), case.times, boundaries))


def _mostly(chances: Floats, times: Floats, boundaries: Ints) -> Flags:
    """Whether something holds for most of each story's time."""
    return np.add.reduceat((chances - 0.5) * np.diff(times), np.concatenate(([0], boundaries))) > 0


METHOD = Method(fit, segment, uses_endpoints=True)
