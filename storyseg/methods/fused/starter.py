"""The weights that ship with the package. They hold no text: phrases are kept as hashes."""

from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from storyseg.fitting.encoding import decode_arrays

CHINESE = ("zh", "yue", "wuu")


def starter() -> dict[str, Any]:
    """Holds "network", "markers", "story_length" (the regression) and "calibration". See tools/train_starter.py."""
    return _load("starter.json")


def starter_for(language: str) -> dict[str, Any]:
    """Chinese has weights from four series, which cut unseen Mandarin shows better than those from twenty do."""
    return starter() | _load("starter_chinese.json") if language in CHINESE else starter()


@cache
def _load(name: str) -> dict[str, Any]:
    weights: dict[str, Any] = decode_arrays(msgspec.json.decode(files(__package__).joinpath(name).read_bytes()))
    return weights
