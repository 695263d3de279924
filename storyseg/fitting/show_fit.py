"""What is learned of one show, from its own programs alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from storyseg.arrays import one_thread
from storyseg.fitting.background import Background
from storyseg.fitting.encoding import canonical, decode_arrays, digest, encode_array, reporting_damage
from storyseg.fitting.groups import ALL, LENGTHS, length_of
from storyseg.fitting.method import Parameters, Training, get_method
from storyseg.fitting.sample import Documents, Entry
from storyseg.fitting.statistics import LanguageStatistics, Statistics
from storyseg.settings import Settings

MIN_LABELLED_PROGRAMS = 5  # for a length to be fitted apart
MIN_UNLABELLED_PROGRAMS = 10


@dataclass(frozen=True)
class LanguageFit:
    programs: int
    background: Background
    groups: dict[str, Parameters]  # by length; always holds `ALL`

    def parameters_for(self, duration: float) -> Parameters:
        return self.groups.get(length_of(duration), self.groups[ALL])


@dataclass(frozen=True)
class ShowFit:
    programs: int  # how many it was fitted on
    labelled: int  # how many of those had labels
    languages: dict[str, LanguageFit]

    def language(self, code: str, settings: Settings) -> LanguageFit:
        """A language that the show has not had gets the method's built-in parameters."""
        return self.languages.get(code) or _built_in(code, settings)

    @cached_property
    def fit_id(self) -> str:
        return digest(self.to_bytes())

    def to_bytes(self) -> bytes:
        return self._stored

    @classmethod
    def from_bytes(cls, data: bytes) -> ShowFit:
        with reporting_damage():
            content = decode_arrays(msgspec.json.decode(data, type=dict[str, Any]))
            languages = {
                code: LanguageFit(each["programs"], Background(**each["background"]), each["groups"])
                for code, each in content["languages"].items()
            }
            fit = cls(content["programs"], content["labelled"], languages)
        # Keep the stored form, and so the id, even where another zstd would compress the arrays differently.
        vars(fit)["_stored"] = data
        return fit

    @cached_property
    def _stored(self) -> bytes:
        languages = {
            code: {
                "programs": language.programs,
                "background": {"passages": language.background.passages, "counts": language.background.counts},
                "groups": language.groups,
            }
            for code, language in self.languages.items()
        }
        content = {"programs": self.programs, "labelled": self.labelled, "languages": languages}
        return canonical(msgspec.to_builtins(content, enc_hook=encode_array))


def fit_show(statistics: Statistics) -> ShowFit:
    languages = statistics.languages
    with one_thread():
        fits = {code: _fit_language(code, languages[code], statistics.settings) for code in sorted(languages)}
    return ShowFit(statistics.programs, sum(each.labelled for each in languages.values()), fits)


@lru_cache(maxsize=4)
def _built_in(code: str, settings: Settings) -> LanguageFit:
    return _fit_language(code, LanguageStatistics(settings.method), settings)


def _fit_language(code: str, statistics: LanguageStatistics, settings: Settings) -> LanguageFit:
    method, counts, fits = get_method(settings.method), statistics.counts(), {}
    for group, entries in _groups(statistics.sample.entries(), method.by_length):
        labelled = sum(not entry.unlabelled for entry in entries)
        endpoints = counts.endpoints_of(group, labelled > 0)
        training = Training(settings, code, Documents(entries), labelled, endpoints, counts.background, counts.tables)
        fits[group] = method.fit(training)
    return LanguageFit(statistics.programs, counts.background, fits)


def _groups(entries: list[Entry], by_length: bool) -> Iterator[tuple[str, list[Entry]]]:
    """All programs, and each length that has enough of them and is not all."""
    yield ALL, entries
    for length in LENGTHS if by_length else ():
        own = [entry for entry in entries if length_of(entry.duration) == length]
        labelled = sum(not entry.unlabelled for entry in own)
        # A few labels of its own serve a group worse than the many of the whole show, and better than none.
        enough = labelled >= MIN_LABELLED_PROGRAMS or (len(own) >= MIN_UNLABELLED_PROGRAMS and entries[0].unlabelled)
        if enough and len(own) < len(entries):
            yield length, own


def fits_of_format_1(content: dict[str, Any], settings: Settings) -> Iterator[tuple[str | None, ShowFit]]:
    """A fit for each series that a format-1 model fitted apart, and under None its pooled fit.

    Format 1 kept groups by series and length in each language, and gave a program the narrowest that it belonged to.
    """
    stored = {
        code: (
            language["programs"],
            Background(**language["background"]),
            {
                (group["series"], group["length"] or ALL): _upgraded(group["parameters"], code, settings)
                for group in language["groups"]
            },
        )
        for code, language in decode_arrays(content["languages"]).items()
    }
    named = {series for _, _, groups in stored.values() for series, _ in groups if series is not None}
    for series in [None, *sorted(named)]:
        languages = {}
        for code, (programs, background, groups) in stored.items():
            own = {length: parameters for (name, length), parameters in groups.items() if name == series}
            pooled = {length: parameters for (name, length), parameters in groups.items() if name is None}
            languages[code] = LanguageFit(programs, background, own if ALL in own else pooled | own)
        # Format 1 does not say how many programs each series had, so all are counted with the pooled fit.
        programs, labelled = (content["programs"], content["labelled"]) if series is None else (0, 0)
        yield series, ShowFit(programs, labelled, languages)


def _upgraded(parameters: Parameters, language: str, settings: Settings) -> Parameters:
    """A method's parameters as format 1 stored them, in the form that the method reads today."""
    upgrade = get_method(settings.method).upgrade
    return upgrade(parameters, language) if upgrade else parameters
