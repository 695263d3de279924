"""The weights that ship with the package. They hold no text: phrases are kept as hashes."""

from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from storyseg.fitting.encoding import decode_arrays


@cache
def starter() -> dict[str, Any]:
    """Holds "network", "markers", "story_length" (the regression) and "calibration". See tools/train_starter.py."""
    stored = files(__package__).joinpath("starter.json").read_bytes()
    weights: dict[str, Any] = decode_arrays(msgspec.json.decode(stored))
    return weights
