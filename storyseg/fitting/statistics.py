"""All that fitting needs to know of one show, in bounded size and whatever the order of its programs."""

import pickle
from collections import defaultdict
from compression import zstd
from typing import Any

from storyseg.analysis.document import Document
from storyseg.arrays import Ints
from storyseg.chains.endpoints import EndpointCounts
from storyseg.chains.score import observe_endpoints
from storyseg.fitting.background import Background
from storyseg.fitting.groups import ALL, LENGTHS, length_of
from storyseg.fitting.method import Method, get_method
from storyseg.fitting.sample import Documents, Entry, Sample, entry_of
from storyseg.settings import Settings

# `Counts` takes megabytes however little it holds. Programs wait for it until they fill this many slots.
WAITING_SLOTS = 48


class Counts:
    """Tables of fixed size, over every program."""

    def __init__(self) -> None:
        self.background = Background()
        self.tables: dict[str, Ints] = {}  # a method's own counts
        # By length, and by whether the boundaries were labels or guesses.
        self.endpoints: dict[tuple[str, bool], EndpointCounts] = defaultdict(EndpointCounts)

    def add(self, document: Document, labels: Ints | None, method: Method) -> None:
        self.background.add(document)
        if method.count:
            method.count(document, self.tables)
        if method.uses_endpoints:
            observed = observe_endpoints(document, labels)
            self.endpoints[length_of(document.duration), labels is not None].add(observed)

    def merge(self, other: Counts) -> None:
        self.background.merge(other.background)
        for name, table in other.tables.items():
            self.tables[name] = self.tables.get(name, 0) + table
        for key, counts in other.endpoints.items():
            self.endpoints[key].merge(counts)

    def endpoints_of(self, group: str, labelled: bool) -> EndpointCounts:
        total = EndpointCounts()
        for length in LENGTHS if group == ALL else [group]:
            if counts := self.endpoints.get((length, labelled)):
                total.merge(counts)
        return total

    def __getstate__(self) -> bytes:
        return zstd.compress(pickle.dumps(vars(self)), 1)  # the tables are mostly zeros

    def __setstate__(self, state: Any) -> None:
        vars(self).update(pickle.loads(zstd.decompress(state)))


class LanguageStatistics:
    def __init__(self, method: str) -> None:
        self.programs = 0
        self.labelled = 0
        self.sample = Sample()
        self._method = method
        self._counts: Counts | None = None
        self._waiting: list[Entry] = []

    def add(self, document: Document, use_labels: bool) -> None:
        entry = entry_of(document, use_labels)
        self.programs += 1
        self.labelled += not entry.unlabelled
        self.sample.extend([entry])
        if self._has_room(entry.slots):
            self._waiting.append(entry)
        else:
            self.counts().add(document, document.labels if use_labels else None, get_method(self._method))

    def merge(self, other: LanguageStatistics) -> None:
        self.programs += other.programs
        self.labelled += other.labelled
        self.sample.extend(other.sample.entries())
        self._waiting += other._waiting
        if other._counts is not None:
            self.counts().merge(other._counts)
        elif not self._has_room(0):
            self.counts()

    def counts(self) -> Counts:
        """Of every program so far."""
        self._counts = self._counts or Counts()
        for document in Documents(self._waiting):
            self._counts.add(document, document.labels, get_method(self._method))
        self._waiting = []
        return self._counts

    def _has_room(self, slots: int) -> bool:
        return self._counts is None and sum(entry.slots for entry in self._waiting) + slots <= WAITING_SLOTS


class Statistics:
    """Add each of a show's programs once. With `use_labels` off, labels are never read."""

    def __init__(self, settings: Settings, use_labels: bool) -> None:
        self.settings = settings
        self.use_labels = use_labels
        self.languages: dict[str, LanguageStatistics] = {}

    @property
    def programs(self) -> int:
        return sum(language.programs for language in self.languages.values())

    def add(self, document: Document) -> None:
        self._of(document.language).add(document, self.use_labels)

    def merge(self, other: Statistics) -> None:
        for code, language in other.languages.items():
            self._of(code).merge(language)

    def _of(self, code: str) -> LanguageStatistics:
        return self.languages.setdefault(code, LanguageStatistics(self.settings.method))
