"""StreamSage's section 2.3: cut at the markers that the other two methods' boundaries reveal in the archive."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats
from storyseg.fitting.background import Background
from storyseg.fitting.method import Method, Parameters, Segmentation, Training
from storyseg.methods.streamsage import boc_choi, noun_link
from storyseg.methods.streamsage.frequency import count_frequency
from storyseg.methods.streamsage.markers import induce_markers, marker_strength
from storyseg.methods.streamsage.selection import best_first, either, finish, keep_apart
from storyseg.settings import Settings

MARKER_SLOTS = 2000
MIN_MARKERS = 25  # an archive that yields fewer is too small for markers to segment it alone
MIN_STORY_SECONDS = 13
LONE_CANDIDATE = 0.7  # what a boundary counts for when only one of the two methods has it


def candidates(document: Document, parameters: Parameters) -> Floats:
    _, by_links = noun_link.find_boundaries(document, *noun_link.link_band(document, parameters))
    _, by_windows = boc_choi.find_boundaries(document)
    votes = np.bincount(np.concatenate((by_links, by_windows)), minlength=document.size)
    return np.array([0, LONE_CANDIDATE, 1])[votes]


def fit(training: Training) -> Parameters:
    parameters = noun_link.fit(training)
    documents = training.documents.within(MARKER_SLOTS)
    markers, cue_phrases = induce_markers(documents, lambda document: candidates(document, parameters))
    return parameters | {"markers": markers, "cue_phrases": cue_phrases}


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    strength = marker_strength(document, parameters["markers"])
    if len(parameters["cue_phrases"]) < MIN_MARKERS:
        strength = either(strength, candidates(document, parameters) / 2)
    boundaries = keep_apart(best_first(np.flatnonzero(strength), strength), document.times, MIN_STORY_SECONDS)
    return finish(document, strength, np.sort(boundaries), settings)


METHOD = Method(fit, segment, count_frequency)
