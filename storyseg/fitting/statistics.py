"""All that fitting needs to know of an archive, in bounded size and whatever the order of its programs."""

import zlib
from collections import defaultdict

from storyseg.analysis.document import Document
from storyseg.arrays import Ints
from storyseg.chains.endpoints import EndpointCounts, observe
from storyseg.chains.score import guess_boundaries
from storyseg.fitting.background import Background
from storyseg.fitting.groups import Group, groups_of
from storyseg.fitting.method import get_method
from storyseg.fitting.sample import Sample
from storyseg.settings import Settings

MAX_SERIES = 24  # with endpoint histograms of their own, in each language


class LanguageStatistics:
    def __init__(self) -> None:
        self.programs = 0
        self.labelled = 0
        self.background = Background()
        self.sample = Sample()
        self.tables: dict[str, Ints] = {}  # a method's own counts
        # By group, and by whether the boundaries were labels or guesses. Groups here always name a length.
        self.endpoints: dict[tuple[Group, bool], EndpointCounts] = defaultdict(EndpointCounts)

    def merge(self, other: LanguageStatistics) -> None:
        self.programs += other.programs
        self.labelled += other.labelled
        self.background.merge(other.background)
        self.sample.merge(other.sample)
        for name, table in other.tables.items():
            self.tables[name] = self.tables.get(name, 0) + table
        for key, counts in other.endpoints.items():
            self.endpoints[key].merge(counts)
        self.limit_series()

    def limit_series(self) -> None:
        """Keep the series that come first by hash, since those are kept in every part of the archive too."""
        names = {group.series for group, _ in self.endpoints if group.series is not None}
        dropped = sorted(names, key=lambda name: (zlib.crc32(name.encode()), name))[MAX_SERIES:]
        for key in [key for key in self.endpoints if key[0].series in dropped]:
            del self.endpoints[key]

    def endpoints_of(self, group: Group, labelled: bool) -> EndpointCounts:
        total = EndpointCounts()
        for length in [group.length] if group.length else ["short", "long"]:
            if counts := self.endpoints.get((Group(group.series, length), labelled)):
                total.merge(counts)
        return total


class Statistics:
    """Add each program once. With `use_labels` off, labels are never read."""

    def __init__(self, settings: Settings, use_labels: bool) -> None:
        self.settings = settings
        self.use_labels = use_labels
        self.languages: dict[str, LanguageStatistics] = defaultdict(LanguageStatistics)

    @property
    def programs(self) -> int:
        return sum(language.programs for language in self.languages.values())

    def add(self, document: Document) -> None:
        language = self.languages[document.language]
        labels = document.labels if self.use_labels else None
        language.programs += 1
        language.labelled += labels is not None
        language.background.add(document)
        language.sample.add(document, self.use_labels)
        method = get_method(self.settings.method)
        if method.count:
            method.count(document, language.tables)
        if method.uses_endpoints:
            observed = observe(document, guess_boundaries(document) if labels is None else labels)
            for group in groups_of(document.program.series, document.duration):
                if group.length:
                    language.endpoints[group, labels is not None].add(observed)
            language.limit_series()

    def merge(self, other: Statistics) -> None:
        for code, language in other.languages.items():
            self.languages[code].merge(language)
