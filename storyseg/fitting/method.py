"""What a segmentation method is given, and what it gives. `settings.METHODS` names the module of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from storyseg.analysis.document import Document
from storyseg.arrays import Flags, Floats, Ints
from storyseg.chains.endpoints import EndpointCounts
from storyseg.fitting.background import Background
from storyseg.fitting.sample import Documents
from storyseg.passes import Passes
from storyseg.settings import METHODS, Settings

# JSON values and numpy arrays, nested at will. The report shows "chains" and "cue_phrases" where they are present.
Parameters = dict[str, Any]


@dataclass(frozen=True)
class Training:
    """What is known of one group of programs. All of it may be empty: a method then gives built-in parameters."""

    settings: Settings
    language: str
    documents: Documents  # a sample; where `labelled`, those with labels come first
    labelled: int  # how many of them have labels
    endpoints: EndpointCounts  # over the whole group, if the method `uses_endpoints`
    background: Background  # over the whole show, in this language
    tables: dict[str, Ints]  # what `Method.count` counted over the whole show, in this language


class Segmentation(NamedTuple):
    scores: Floats  # at each gap; higher speaks for a boundary
    boundaries: Ints  # gaps, ascending
    confidence: Floats  # for each boundary, from 0 to 1
    non_story: Flags | None = None  # for each story


@dataclass(frozen=True)
class Method:
    fit: Callable[[Training], Parameters]
    # Of the settings, it may read `story_length`, which can be set after fitting.
    # It may work in passes, so that programs can take turns.
    segment: Callable[[Document, Parameters, Background, Settings], Segmentation | Passes[Segmentation]]
    count: Callable[[Document, dict[str, Ints]], None] | None = None  # adds to integer tables of fixed size
    uses_endpoints: bool = False
    by_length: bool = False
    upgrade: Callable[[Parameters, str], Parameters] | None = None  # those of a format-1 model, in one language

    def passes(
        self, document: Document, parameters: Parameters, background: Background, settings: Settings
    ) -> Passes[Segmentation]:
        found = self.segment(document, parameters, background, settings)
        return found if isinstance(found, Segmentation) else (yield from found)


@cache
def get_method(name: str) -> Method:
    method: Method = import_module(f"storyseg.methods.{METHODS[name]}").METHOD
    return method
