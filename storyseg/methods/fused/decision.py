"""From a program's features to its stories: the network's chances, and the rules that overrule them."""

from collections.abc import Sequence

import numpy as np

from storyseg.fitting.method import Parameters, Segmentation
from storyseg.methods.fused.decoding import Lengths, choose_boundaries
from storyseg.methods.fused.features import Features
from storyseg.methods.fused.network import sigmoid
from storyseg.methods.fused.non_stories import Passage, find_boilerplate, mostly, within_breaks

EDGE_CHANCE = 0.85  # of a boundary at either end of a passage that is known to be filler
MIN_FILLER_CHANCE = 0.05  # from the network, over such a passage. Below it, the passage is news after all


def expected_lengths(program: Features, parameters: Parameters, story_length: float | None) -> Lengths:
    """The story lengths to expect in one program, at the nominal speaking rate. `story_length` is the user's."""
    if story_length:
        return Lengths(story_length / program.pace, parameters["story_spread"])
    mean = float(np.interp(program.times[-1] / program.pace, *parameters["length_curve"]))
    return Lengths(mean, parameters["story_spread"])


def decide(
    program: Features, parameters: Parameters, story_length: float | None, adverts: Sequence[Passage] = ()
) -> Segmentation:
    chances, non_story = map(sigmoid, program.log_odds(parameters["network"]))
    passages = [*find_boilerplate(program.evidence, program.times), *adverts]
    passages = [(first, last) for first, last in passages if non_story[first:last].mean() >= MIN_FILLER_CHANCE]
    ruled = program.delivery.marked
    for first, last in passages if parameters["cuts_boilerplate"] else ():
        chances[first + 1 : last] = 0
        edges = [gap for gap in (first, last) if 0 < gap < len(chances)]
        chances[edges], ruled[edges] = np.maximum(chances[edges], EDGE_CHANCE), True
    lengths = expected_lengths(program, parameters, story_length)
    boundaries, confidence = choose_boundaries(
        program.candidates(chances), lengths, parameters["calibration"], parameters["min_confidence"], ruled
    )
    if "non_story_cues" not in parameters and mostly(non_story, program.times, boundaries[:0])[0]:
        non_story[:] = 0  # a program is mostly news, so this is a style that the starter weights never met
    for first, last in passages:
        non_story[first:last] = 1
    kinds = mostly(non_story, program.times, boundaries)
    if not (parameters["joins_breaks"] and kinds.any()):
        return Segmentation(chances, boundaries, confidence, kinds)
    kept = ~within_breaks(kinds, program.times[[0, *boundaries, -1]])
    return Segmentation(chances, boundaries[kept[1:]], confidence[kept[1:]], kinds[kept])
