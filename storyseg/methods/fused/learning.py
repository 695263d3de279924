"""What one show teaches: its story length and cue phrases, and from any labels a tuned network too."""

from collections.abc import Callable, Iterable
from itertools import islice, product

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.matching import count_hits
from storyseg.chains.score import ChainFit
from storyseg.fitting.background import Background
from storyseg.fitting.method import Parameters, Training
from storyseg.methods.fused import granularity, starter
from storyseg.methods.fused.cues import merge_folds
from storyseg.methods.fused.decision import decide, expected_lengths
from storyseg.methods.fused.decoding import INTERCEPT, PREDICTORS, USUAL_SPREAD, calibrate, infer_spread
from storyseg.methods.fused.features import (
    CENTRAL_SECONDS,
    MIN_CUE_PROGRAMS,
    Features,
    teach_cues,
    teach_non_story_cues,
    training_features,
)
from storyseg.methods.fused.markers import find_markers
from storyseg.methods.fused.network import BOUNDARY, Network, predict, sigmoid
from storyseg.methods.fused.phrases import list_phrases
from storyseg.methods.fused.training import BATCH_GAPS, Example, Schedule, train
from storyseg.methods.fused.vocabulary import Vocabulary

FRAGMENTED_GAPS = 40_000  # of labelled programs, that are learned as fragments too
PHRASE_GAPS = 15_000  # from which the cue phrases are listed
RULE_PROGRAMS = 40
MIN_PROGRAMS_TO_SPARE = 50
CALIBRATION_INERTIA = 40
CHARACTERS_SLOPE = -0.8
SHIFT_LABELS = 3  # labelled programs, that halve the shift
EPOCHS, MIN_STEPS, MAX_STEPS = 4, 50, 1000  # longer tuning learns the labels' noise
MIN_RATE, MAX_RATE = 8e-4, 3e-3
RULE_MARGIN = 0.01  # of F1 and exact F1 on average, that labels must gain for a rule to be switched off


def learn_show(
    documents: Callable[[], Iterable[Document]],
    vocabulary: Vocabulary,
    chains: ChainFit,
    language: str,
    training: Training | None,
) -> Parameters:
    """`documents` gives the same ones on each call, those with labels first."""
    background, story_length = (
        (training.background, training.settings.story_length) if training else (Background(), None)
    )

    def features(document: Document) -> Features:
        program = training_features(document, vocabulary, chains, background)
        program.add_markers(find_markers(document), starter.markers_for(language))
        return program

    programs = list(map(features, documents()))
    labelled = [program for program in programs if program.targets is not None]
    # A show can lose its punctuation with a change of recogniser, so some labels are learned in that form too.
    fragmented = [features(each.fragmented()) for each in islice(documents(), _count_within(labelled, FRAGMENTED_GAPS))]
    parameters = {"chains": chains, "vocabulary": vocabulary, **adapt(programs, fragmented, language, story_length)}
    if "cues" in parameters:
        shown = zip(programs[: _count_within(programs, PHRASE_GAPS)], documents(), strict=False)
        parameters["cue_phrases"] = list_phrases(
            (each, decide(program, parameters, story_length).boundaries if each.labels is None else each.labels)
            for program, each in shown
        )
    return parameters


def _count_within(programs: list[Features], gaps: int) -> int:
    """How many programs begin within the first `gaps`."""
    return min(len(programs), 1 + int(np.searchsorted(np.cumsum([len(each.evidence) for each in programs]), gaps)))


def adapt(
    programs: list[Features], fragmented: list[Features], language: str, story_length: float | None
) -> Parameters:
    start, labelled = starter.starter(), [program for program in programs if program.targets is not None]
    share = len(labelled) / max(1, len(programs))
    parameters = {
        **{name: start[name] for name in ("network", "calibration")},
        "markers": starter.markers_for(language),
        "labelled_share": share,
        "min_confidence": 0.0,  # some stored models have a floor
        "joins_breaks": True,
        "cuts_boilerplate": True,
        **_learn_lengths(programs, labelled, language),
    }
    if programs and not story_length and starter.script_of(language) == "characters":
        shift = _shift(parameters["length_curve"][1].mean(), len(labelled))
        parameters["calibration"] = start["calibration"] + shift * np.eye(PREDICTORS)[INTERCEPT]
    for program in programs + fragmented:
        program.set_story_length(expected_lengths(program, parameters, story_length).mean)
    if len(programs) >= MIN_CUE_PROGRAMS:
        cues = teach_cues(programs + fragmented, start["network"], share)
        parameters["cues"] = merge_folds(cues) if share == 1 else cues
        if (non_story_cues := teach_non_story_cues(programs + fragmented)) is not None:
            parameters["non_story_cues"] = merge_folds(non_story_cues)
    if labelled:
        parameters |= _tune(labelled, fragmented, parameters, story_length)
        parameters |= _choose_rules(labelled[:RULE_PROGRAMS], parameters, story_length)
    elif programs:
        sampled = programs[: granularity.MAX_PROGRAMS]
        candidates = [program.candidates(program.chances(start["network"])) for program in sampled]
        mean = expected_lengths(programs[0], parameters, story_length).mean
        parameters["story_spread"] = round(infer_spread(candidates, mean), 3)
    return parameters


def _shift(story_seconds: float, labelled: int) -> float:
    """In log-odds. Chinese shows with long stories are cut too often, at their clips and paragraphs."""
    length = float(np.clip(np.log(story_seconds / CENTRAL_SECONDS), 0, 1))
    return round(CHARACTERS_SLOPE * length * SHIFT_LABELS / (SHIFT_LABELS + labelled), 3)


def _learn_lengths(programs: list[Features], labelled: list[Features], language: str) -> Parameters:
    if labelled:
        (mean, spread), curve = granularity.labelled_lengths(labelled), granularity.length_curve(labelled)
    else:
        start = starter.starter()
        estimate = granularity.infer_story_length(programs, language, start["story_length"])
        mean, spread = granularity.refine_story_length(programs, estimate, start["network"]), USUAL_SPREAD
        curve = np.array([[0], [round(mean, 1)]])
    pace = float(np.median([program.pace for program in programs] or 1))
    return {"story_seconds": round(mean * pace, 1), "story_spread": round(spread, 3), "length_curve": curve}


def _tune(
    labelled: list[Features], fragmented: list[Features], parameters: Parameters, story_length: float | None
) -> Parameters:
    """Tune the network. Where programs can be spared, calibrate on some that it was not tuned on."""
    count = len(labelled)
    spare = range(0, count, max(10, count // 150)) if count >= MIN_PROGRAMS_TO_SPARE else range(0)
    numbered = [each for group in (labelled, fragmented) for each in enumerate(group)]
    network = _fine_tune(parameters["network"], [program for index, program in numbered if index not in spare])
    if not spare:
        return {"network": network}
    held_out = (program for index, program in numbered if index in spare)
    judged = [program.judge(network, expected_lengths(program, parameters, story_length)) for program in held_out]
    calibration = calibrate(np.concatenate(judged), 1, parameters["calibration"], CALIBRATION_INERTIA)
    return {"network": network, "calibration": calibration}


def _fine_tune(network: Network, programs: list[Features]) -> Network:
    """The fewer the labels, the harder the weights are pulled back toward the starter's."""
    examples = []
    for program in programs:
        assert program.targets is not None
        # Where the labels say nothing of adverts and the like, hold on to what the starter weights say.
        believed = sigmoid(predict(network, program.evidence.astype(np.float32)))
        examples.append(Example(program.evidence, np.where(np.isnan(program.targets), believed, program.targets)))
    gaps = sum(len(example.evidence) for example in examples)
    steps = min(MAX_STEPS, MIN_STEPS + EPOCHS * gaps // BATCH_GAPS)
    plenty = gaps / (gaps + 100_000)
    rate = MIN_RATE + (MAX_RATE - MIN_RATE) * plenty
    return train(network, examples, Schedule(steps, rate, 0.3, 1 - plenty, noise=0.25, drift=0.1))


def _choose_rules(labelled: list[Features], parameters: Parameters, story_length: float | None) -> Parameters:
    """Shows differ in whether they part the adverts of a break, and cut around stock passages."""

    def merit(rules: Parameters) -> float:
        hits, total = 0, 1
        for program in labelled:
            assert program.targets is not None
            true = np.flatnonzero(program.targets[:, BOUNDARY])
            found = decide(program, parameters | rules, story_length).boundaries
            hits += count_hits(program.times[true].tolist(), program.times[found].tolist(), program.tolerance)
            hits, total = hits + int(program.targets[found, BOUNDARY].sum()), total + len(true) + len(found)
        return hits / total + RULE_MARGIN * sum(rules.values()) * min(1, 3 / len(labelled))

    choices = product((True, False), repeat=2)
    return max(({"joins_breaks": joins, "cuts_boilerplate": cuts} for joins, cuts in choices), key=merit)
