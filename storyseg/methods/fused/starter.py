"""The weights that ship with the package. They weigh structural evidence only, and hold no word or phrase."""

from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from storyseg.fitting.model import decode_arrays


@cache
def starter() -> dict[str, Any]:
    """Holds "network", "story_length" (the regression) and "calibration". `tools/train_starter.py` writes it."""
    weights: dict[str, Any] = decode_arrays(
        msgspec.json.decode(files(__package__).joinpath("starter.json").read_bytes())
    )
    return weights
