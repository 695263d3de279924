"""The weights that ship with the package. They hold no text: phrases are kept as hashes."""

from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from storyseg.arrays import Ints
from storyseg.fitting.encoding import decode_arrays
from storyseg.languages import get_language, share_lexicon
from storyseg.methods.fused.topicality import NO_PRIOR, Prior


@cache
def starter() -> dict[str, Any]:
    """Holds "network", "story_length" (the regression), "calibration", "markers" by script and "priors" by language.

    See tools/train_starter.py.
    """
    stored = files(__package__).joinpath("starter.json").read_bytes()
    weights: dict[str, Any] = decode_arrays(msgspec.json.decode(stored))
    return weights


def script_of(language: str) -> str:
    return "characters" if get_language(language).units_per_word > 1 else "words"


def markers_for(language: str) -> Ints:
    table: Ints = starter()["markers"][script_of(language)]
    return table


def prior_for(language: str) -> Prior:
    """Languages that share a lexicon, as Cantonese does Mandarin's, share its prior."""
    priors = (prior for code, prior in starter()["priors"].items() if share_lexicon(code, language))
    return Prior(*next(priors, NO_PRIOR))
