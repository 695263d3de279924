"""The default method: a small network weighs cohesion, chains, grammar and cue phrases at every gap."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.chains.score import fit_chains
from storyseg.fitting.background import Background
from storyseg.fitting.method import Method, Parameters, Segmentation, Training
from storyseg.methods.fused import starter
from storyseg.methods.fused.cues import merge_folds
from storyseg.methods.fused.decoding import (
    USUAL_SPREAD,
    Lengths,
    calibrate,
    choose_boundaries,
    infer_spread,
)
from storyseg.methods.fused.granularity import (
    MAX_CASES,
    infer_story_length,
    labelled_lengths,
    length_curve,
    refine_story_length,
)
from storyseg.methods.fused.learning import (
    MIN_CUE_PROGRAMS,
    SELF_TRAINING_ROUNDS,
    Case,
    make_case,
    make_lesson,
    teach_cues,
    teach_non_story_cues,
)
from storyseg.methods.fused.network import BATCH_GAPS, Example, Network, Schedule, predict, sigmoid, train
from storyseg.methods.fused.non_stories import find_fixtures, mostly, within_breaks
from storyseg.methods.fused.phrases import list_phrases
from storyseg.methods.fused.vocabulary import learn_usage
from storyseg.settings import Settings

UNLABELLED_SLOTS = 1400  # of the sample. Labelled programs are all used
FRAGMENTED_SLOTS = 500
PHRASE_SLOTS = 400
MIN_PROGRAMS_TO_SPARE = 50
CALIBRATION_INERTIA = 40
FIXTURE_CHANCE = 0.85
EPOCHS, MAX_STEPS = 16, 6000


def fit(training: Training) -> Parameters:
    labelled, settings = training.documents[: training.labelled], training.settings
    documents = max(labelled, training.documents.within(UNLABELLED_SLOTS), key=len)
    chains, usage = fit_chains(training.endpoints, settings.distribution), learn_usage(documents)
    cases = [make_lesson(document, usage, chains, training.background) for document in documents]
    # A series can lose its punctuation with a change of recogniser, so some labels are learned in that form too.
    fragmented = (document.fragmented() for document in labelled[: len(labelled.within(FRAGMENTED_SLOTS))])
    twins = [make_lesson(document, usage, chains, training.background) for document in fragmented]

    start = starter.starter()
    parameters = {
        "chains": chains,
        "usage": usage,
        "network": start["network"],
        "calibration": start["calibration"],
        "labelled_share": len(labelled) / max(1, len(documents)),
        "parts_non_stories": any(case.parts_non_stories() for case in cases[: len(labelled)]),
        **_learn_lengths(cases, training),
    }
    for case in cases + twins:
        case.set_story_length(_lengths(case, parameters, settings).mean)
    if len(documents) >= MIN_CUE_PROGRAMS:
        parameters |= _learn_cues(cases + twins, start["network"], parameters["labelled_share"])
    if labelled:
        parameters |= _learn_from_labels(cases[: len(labelled)], twins, parameters, settings)
    elif cases:
        programs = [case.candidates(case.chances(start["network"])) for case in cases[:MAX_CASES]]
        parameters["story_spread"] = round(infer_spread(programs, _lengths(cases[0], parameters, settings).mean), 3)
    if "cues" in parameters:
        shown = zip(documents[: len(documents.within(PHRASE_SLOTS))], cases, strict=False)
        parameters["cue_phrases"] = list_phrases(
            (document, _decide(case, parameters, settings).boundaries if document.labels is None else document.labels)
            for document, case in shown
        )
    return parameters


def _learn_lengths(cases: list[Case], training: Training) -> Parameters:
    if training.labelled:
        (mean, spread), curve = labelled_lengths(cases), length_curve(cases[: training.labelled])
    else:
        start = starter.starter()
        estimate = infer_story_length(cases, training.language, start["story_length"])
        mean, spread = refine_story_length(cases, estimate, start["network"]), USUAL_SPREAD
        curve = np.array([[0], [round(mean, 1)]])
    pace = float(np.median([case.pace for case in cases] or 1))
    return {"story_seconds": round(mean * pace, 1), "story_spread": round(spread, 3), "length_curve": curve}


def _lengths(case: Case, parameters: Parameters, settings: Settings) -> Lengths:
    """The story lengths to expect in one program, at the nominal speaking rate."""
    expected = float(np.interp(case.times[-1] / case.pace, *parameters["length_curve"]))
    return Lengths(settings.story_length / case.pace if settings.story_length else expected, parameters["story_spread"])


def _learn_cues(cases: list[Case], network: Network, labelled_share: float) -> Parameters:
    for _ in range(1 if labelled_share == 1 else SELF_TRAINING_ROUNDS):
        cues = teach_cues(cases, network, labelled_share)
    learned = {"cues": merge_folds(cues) if labelled_share == 1 else cues}
    if (non_story_cues := teach_non_story_cues(cases)) is not None:
        learned["non_story_cues"] = merge_folds(non_story_cues)
    return learned


def _learn_from_labels(cases: list[Case], twins: list[Case], parameters: Parameters, settings: Settings) -> Parameters:
    """Tune the network. Where programs can be spared, calibrate on some that it was not tuned on."""
    spare = range(0, len(cases), max(10, len(cases) // 150)) if len(cases) >= MIN_PROGRAMS_TO_SPARE else range(0)
    taught = [case for group in (cases, twins) for index, case in enumerate(group) if index not in spare]
    held_out = [case for group in (cases, twins) for index, case in enumerate(group) if index in spare]
    network, calibration = _fine_tune(parameters["network"], taught), parameters["calibration"]
    if held_out:
        judged = [case.judge(network, _lengths(case, parameters, settings)) for case in held_out]
        calibration = calibrate(np.concatenate(judged), 1, calibration, CALIBRATION_INERTIA)
    raw = {} if any(case.delivery.signals for case in cases) else {"raw_network": parameters["network"]}
    return {"network": network, "calibration": calibration, **raw}


def _fine_tune(network: Network, cases: list[Case]) -> Network:
    """A few labels move the starter weights a little; many replace them."""
    examples = []
    for case in cases:
        assert case.targets is not None
        # Where the labels say nothing of adverts and the like, hold on to what the starter weights say.
        believed = sigmoid(predict(network, case.evidence.astype(np.float32)))
        examples.append(Example(case.evidence, np.where(np.isnan(case.targets), believed, case.targets)))
    gaps = sum(len(example.evidence) for example in examples)
    steps = min(MAX_STEPS, 20 + EPOCHS * gaps // BATCH_GAPS)
    plenty = gaps / (gaps + 100_000)
    return train(network, examples, Schedule(steps, 3e-4 + 2.5e-3 * plenty, 0.3, 1 - plenty, noise=0.25, drift=0.1))


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    usage = parameters["usage"]
    if not usage["passages"]:  # the model saw none of this language, so the program is its own archive
        usage, background = learn_usage([document]), Background()
        background.add(document)
    case = make_case(document, usage, parameters["chains"], background)
    case.set_story_length(_lengths(case, parameters, settings).mean)
    if "cues" in parameters:
        case.add_cues(parameters["cues"], parameters["labelled_share"])
    if "non_story_cues" in parameters:
        case.add_non_story_cues(parameters["non_story_cues"])
    return _decide(case, parameters, settings)


def _decide(case: Case, parameters: Parameters, settings: Settings) -> Segmentation:
    # Labelled text without pauses or speakers is edited text. Raw output holds much that only the starter has met.
    second_opinion = parameters.get("raw_network") if case.delivery.signals else None
    boundary_odds, non_story_odds = case.log_odds(parameters["network"], second_opinion)
    chances = sigmoid(boundary_odds)
    fixtures = find_fixtures(case.evidence, case.times)
    for first, last in fixtures if not parameters["labelled_share"] else ():  # labels may cut them otherwise
        chances[first + 1 : last] = 0
        edges = [gap for gap in (first, last) if 0 < gap < len(chances)]
        chances[edges] = np.maximum(chances[edges], FIXTURE_CHANCE)
    lengths = _lengths(case, parameters, settings)
    boundaries, confidence = choose_boundaries(case.candidates(chances), lengths, parameters["calibration"])
    non_story = sigmoid(non_story_odds)
    if "non_story_cues" not in parameters and mostly(non_story, case.times, boundaries[:0])[0]:
        non_story[:] = 0  # a program is mostly news, so this is a style that the starter weights never met
    for first, last in fixtures:
        non_story[first:last] = 1
    kinds = mostly(non_story, case.times, boundaries)
    kept = ~within_breaks(kinds, case.times[[0, *boundaries, -1]]) | parameters["parts_non_stories"]
    return Segmentation(chances, boundaries[kept[1:]], confidence[kept[1:]], kinds[kept])


METHOD = Method(fit, segment, uses_endpoints=True)
