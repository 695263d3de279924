"""The default method: a small network weighs cohesion, chains, grammar and phrases at every gap."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from storyseg.analysis.document import Document
from storyseg.chains.endpoints import EndpointCounts
from storyseg.chains.score import BUILT_IN, ChainFit, fit_chains, observe_endpoints
from storyseg.fitting.background import Background
from storyseg.fitting.method import Method, Parameters, Segmentation, Training
from storyseg.methods.fused.decision import decide, expected_lengths
from storyseg.methods.fused.decoding import PREDICTORS
from storyseg.methods.fused.evidence import WIDTH
from storyseg.methods.fused.features import Features, extract_features
from storyseg.methods.fused.grams import find_grams
from storyseg.methods.fused.learning import learn_show
from storyseg.methods.fused.markers import find_markers
from storyseg.methods.fused.non_stories import find_mixed_case
from storyseg.methods.fused.starter import prior_for
from storyseg.methods.fused.topicality import NO_PRIOR
from storyseg.methods.fused.vocabulary import learn_vocabulary
from storyseg.passes import Passes, finish
from storyseg.settings import Settings

UNLABELLED_SLOTS = 1400  # of the sample. Labelled programs are all used
LANGUAGE_CHANGE_CONFIDENCE = 0.9


def fit(training: Training) -> Parameters:
    """The second language of bilingual programs gets parameters of its own, under "other_languages"."""
    documents = max(training.documents[: training.labelled], training.documents.within(UNLABELLED_SLOTS), key=len)
    # On the guessed boundaries of one program, fitting the distributions takes half of the time and gains nothing.
    alone = len(documents) == 1 and not training.labelled and training.settings.distribution == BUILT_IN["distribution"]
    endpoints, others = EndpointCounts(), defaultdict[str, list[Document]](list)

    def own_stretches(first_time: bool = False) -> Iterator[Document]:
        for document in documents:  # each is unpacked anew, so the first time round does three jobs
            if first_time and not alone and (document.labels is not None or not training.labelled):
                endpoints.add(observe_endpoints(document, document.labels))
            for part in document.parts():
                if part.language == training.language:
                    yield part
                elif first_time:
                    others[part.language].append(part)

    vocabulary = learn_vocabulary(own_stretches(first_time=True), prior_for(training.language))
    chains = fit_chains(endpoints, training.settings.distribution)
    parameters = learn_show(own_stretches, vocabulary, chains, training.language, training)
    parameters["other_languages"] = {
        code: learn_show(parts.__iter__, learn_vocabulary(parts, prior_for(code)), chains, code, training)
        for code, parts in sorted(others.items())
    }
    parameters["language"] = training.language
    return parameters


def segment(
    document: Document, parameters: Parameters, background: Background, settings: Settings
) -> Passes[Segmentation]:
    """Each stretch of one language is segmented apart, and so opens a story."""
    parts = document.parts()
    if len(parts) == 1:
        return (yield from _segment_stretch(document, parameters, background, settings))
    fits, found = {parameters["language"]: parameters, **parameters["other_languages"]}, list[Segmentation]()
    for part in parts:
        own = fits.get(part.language) or learn_show(
            tuple, learn_vocabulary((), NO_PRIOR), parameters["chains"], part.language, None
        )
        found.append(finish(_segment_stretch(part, own, background, settings)))
    firsts = np.cumsum([0, *(part.size for part in parts[:-1])])
    scores = np.concatenate([each.scores for each in found])
    scores[firsts[1:]] = LANGUAGE_CHANGE_CONFIDENCE
    return Segmentation(
        scores,
        np.concatenate([first + np.append(0, each.boundaries) for first, each in zip(firsts, found, strict=True)])[1:],
        np.concatenate([np.append(LANGUAGE_CHANGE_CONFIDENCE, each.confidence) for each in found])[1:],
        np.concatenate([np.asarray(each.non_story) for each in found]),
    )


def _segment_stretch(
    document: Document, parameters: Parameters, background: Background, settings: Settings
) -> Passes[Segmentation]:
    """A pass for each large table."""
    if parameters["vocabulary"]["passages"]:
        program = yield from extract_features(document, parameters["vocabulary"], parameters["chains"], background)
    else:
        program = _features_alone(document, parameters["chains"])
    program.set_story_length(expected_lengths(program, parameters, settings.story_length).mean)
    yield
    if "markers" in parameters:
        program.add_markers(find_markers(document), parameters["markers"])
    yield
    if "cues" in parameters:
        program.add_cues(parameters["cues"], parameters["labelled_share"])
    if "non_story_cues" in parameters:
        program.add_non_story_cues(parameters["non_story_cues"])
    yield
    return decide(program, parameters, settings.story_length, find_mixed_case(document))


def _features_alone(document: Document, chains: ChainFit) -> Features:
    """The model saw none of this language, so the program is its own archive. In one go, to free its tables."""
    prior = prior_for(document.language).on(find_grams(document).words)
    vocabulary, background = learn_vocabulary([document], prior), Background()
    background.add(document)
    return finish(extract_features(document, vocabulary, chains, background))


def upgrade(parameters: Parameters, language: str) -> Parameters:
    """From format 1. Evidence that came later gets weights of zero, so the model cuts as it did."""
    first, *layers = parameters["network"]
    first = np.insert(first, [len(first) - 1] * (WIDTH + 1 - len(first)), 0, axis=0)
    calibration = np.pad(parameters["calibration"], (0, PREDICTORS - len(parameters["calibration"])))
    dropped = ("usage", "parts_non_stories", "raw_network")
    return {name: value for name, value in parameters.items() if name not in dropped} | {
        "network": [first, *layers],
        "calibration": calibration,
        "vocabulary": parameters["usage"],
        "joins_breaks": not parameters["parts_non_stories"],
        "cuts_boilerplate": not parameters["labelled_share"],
        "min_confidence": 0.0,
        "language": language,
        "other_languages": {},
    }


METHOD = Method(fit, segment, upgrade=upgrade)
