"""Cut broadcast-news transcripts into stories."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from storyseg.api import evaluate, fit, load_model, save_model, segment
    from storyseg.errors import ModelError, StorysegError, UnusableInputError, UsageError
    from storyseg.evaluation import Evaluation
    from storyseg.fitting.model import Model
    from storyseg.program import Program, Rejection, Utterance
    from storyseg.readers.options import ReadOptions
    from storyseg.results import Results
    from storyseg.sources import InputWarning
    from storyseg.stories import Story

__version__ = "0.2.0"

__all__ = [
    "Evaluation",
    "InputWarning",
    "Model",
    "ModelError",
    "Program",
    "ReadOptions",
    "Rejection",
    "Results",
    "Story",
    "StorysegError",
    "UnusableInputError",
    "UsageError",
    "Utterance",
    "evaluate",
    "fit",
    "load_model",
    "save_model",
    "segment",
]
# Searched in this order, the lightest first, and only on use: the command's `--help` imports this package.
_HOMES = ("errors", "program", "readers.options", "results", "sources", "api")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
