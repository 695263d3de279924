"""From a program's features to its stories: the network's chances, and the rules that overrule them."""

import numpy as np

from storyseg.arrays import Flags, Floats, compiled
from storyseg.fitting.method import Parameters, Segmentation
from storyseg.methods.fused.decoding import Lengths, choose_boundaries
from storyseg.methods.fused.features import Features
from storyseg.methods.fused.network import sigmoid
from storyseg.methods.fused.non_stories import NO_PASSAGES, Passages, find_boilerplate, mostly, within_breaks

EDGE_CHANCE = 0.85  # of a boundary at either end of a passage that is known to be filler
MIN_FILLER_CHANCE = 0.05  # from the network, over such a passage. Below it, the passage is news after all


def expected_lengths(program: Features, parameters: Parameters, story_length: float | None) -> Lengths:
    """The story lengths to expect in one program, at the nominal speaking rate. `story_length` is the user's."""
    if story_length:
        return Lengths(story_length / program.pace, parameters["story_spread"])
    durations, means = parameters["length_curve"]
    mean = float(np.interp(program.times[-1] / program.pace, durations, means) if len(means) > 1 else means[0])
    return Lengths(mean, parameters["story_spread"])


def decide(
    program: Features, parameters: Parameters, story_length: float | None, adverts: Passages = NO_PASSAGES
) -> Segmentation:
    chances, non_story = map(sigmoid, program.log_odds(parameters["network"]))
    passages = _likely_fillers(np.concatenate((find_boilerplate(program.evidence, program.times), adverts)), non_story)
    ruled = program.delivery.marked.copy()
    if parameters["cuts_boilerplate"]:
        _cut_around(passages, chances, ruled)
    lengths = expected_lengths(program, parameters, story_length)
    boundaries, confidence = choose_boundaries(
        program.candidates(chances), lengths, parameters["calibration"], parameters["min_confidence"], ruled
    )
    if "non_story_cues" not in parameters and mostly(non_story, program.times, boundaries[:0])[0]:
        non_story[:] = 0  # a program is mostly news, so this is a style that the starter weights never met
    for first, last in passages.tolist():
        non_story[first:last] = 1
    kinds = mostly(non_story, program.times, boundaries)
    if not parameters["joins_breaks"]:
        return Segmentation(chances, boundaries, confidence, kinds)
    kept = ~within_breaks(kinds, program.times.take([0, *boundaries.tolist(), -1]))
    return Segmentation(chances, boundaries[kept[1:]], confidence[kept[1:]], kinds[kept])


@compiled
def _likely_fillers(passages: Passages, non_story: Floats) -> Passages:
    count = 0
    for first, last in passages:
        if non_story[first:last].mean() >= MIN_FILLER_CHANCE:
            passages[count, 0], passages[count, 1], count = first, last, count + 1
    return passages[:count]


@compiled
def _cut_around(passages: Passages, chances: Floats, ruled: Flags) -> None:
    for first, last in passages:
        for gap in range(first + 1, last):
            chances[gap] = 0
        for gap in (first, last):
            if 0 < gap < len(chances):
                chances[gap], ruled[gap] = max(chances[gap], EDGE_CHANCE), True
