"""From an archive's statistics to a model, and from a model to what `fit` prints."""

from collections import Counter, defaultdict

from threadpoolctl import threadpool_limits

from storyseg.chains.endpoints import SIDES
from storyseg.fitting.groups import Group, groups_of
from storyseg.fitting.method import Method, Parameters, Training, get_method
from storyseg.fitting.model import LanguageModel, Model
from storyseg.fitting.sample import Documents, Entry
from storyseg.fitting.statistics import MAX_SERIES, LanguageStatistics, Statistics
from storyseg.settings import LANGUAGES, Settings

MIN_LABELLED_PROGRAMS = 5  # for a group to be fitted apart
MIN_UNLABELLED_PROGRAMS = 10
PHRASES_SHOWN = 20


def fit_model(statistics: Statistics) -> Model:
    """Every language gets a fit, if only a built-in one, so that a model can segment whatever arrives later."""
    languages = {code: statistics.languages.get(code) or LanguageStatistics() for code in LANGUAGES}
    with threadpool_limits(1):  # a sum split over threads would depend on how many there are
        fits = {code: _fit_language(code, language, statistics.settings) for code, language in languages.items()}
    return Model(statistics.settings, statistics.programs, sum(each.labelled for each in languages.values()), fits)


def _fit_language(code: str, statistics: LanguageStatistics, settings: Settings) -> LanguageModel:
    method = get_method(settings.method)
    fits = {}
    for group, entries in _choose_groups(statistics.sample.entries(), method).items():
        labelled = sum(not entry.unlabelled for entry in entries)
        endpoints = statistics.endpoints_of(group, labelled > 0)
        if not endpoints.programs:  # a series past the limit
            endpoints = statistics.endpoints_of(Group(None, group.length), labelled > 0)
        training = Training(
            settings, code, Documents(entries), labelled, endpoints, statistics.background, statistics.tables
        )
        fits[group] = method.fit(training)
    return LanguageModel(statistics.programs, statistics.background, fits)


def _choose_groups(entries: list[Entry], method: Method) -> dict[Group, list[Entry]]:
    """The pooled group, and each narrower one that has enough programs and differs from what it falls back to."""
    largest = [series for series, _ in Counter(entry.series for entry in entries).most_common(MAX_SERIES)]
    members: dict[Group, list[Entry]] = defaultdict(list)
    for entry in entries:
        series = entry.series if method.by_series and entry.series in largest else None
        for group in groups_of(series, entry.duration):
            if method.by_length or not group.length:
                members[group].append(entry)

    chosen = {Group(): entries}
    for group in sorted(members, key=lambda group: (group.series is not None, group.series or "", group.length or "")):
        own, wider = members[group], members[Group(group.series if group.length else None)]
        labelled = sum(not entry.unlabelled for entry in own)
        # A few labels of its own serve a group worse than the many of the wider one, and better than none.
        enough = labelled >= MIN_LABELLED_PROGRAMS or (
            len(own) >= MIN_UNLABELLED_PROGRAMS and (not group.length or wider[0].unlabelled)
        )
        if enough and len(own) < len(wider):
            chosen[group] = own
    for group in list(chosen):  # an archive's only series is its pooled fit already
        if group.series is not None and len(members[Group(group.series)]) == len(entries):
            del chosen[group]
    return chosen


def describe(model: Model) -> str:
    lines = [f"{model.settings.method} model {model.model_id}: {model.programs} programs, {model.labelled} with labels"]
    for code, language in model.languages.items():
        for group, parameters in language.groups.items() if language.programs else ():
            lines += ["", f"{code}, {group}", *_describe_group(parameters)]
    return "\n".join(lines)


def _describe_group(parameters: Parameters) -> list[str]:
    lines = []
    if "threshold" in parameters:
        lines.append(f"  threshold: {parameters['threshold']:g}")
    if "story_seconds" in parameters:
        lines.append(f"  mean story: {parameters['story_seconds']:.0f} s")
    if fits := parameters.get("chains", {}).get("fits"):
        chains = parameters["chains"]
        lines.append(f"  maximum chaining distance: {chains['distance']:.1f} s (link F1 {max(chains['link_f1']):.3f})")
        lines.append(f"  {'log-likelihood':<16}{'ends (P)':>14}{'starts (F)':>14}{'sum':>14}   parameters (P; F)")
        for name, fit in fits.items():
            ends, starts = (fit[side]["log_likelihood"] for side in SIDES)
            values = "; ".join(", ".join(f"{value:.4g}" for value in fit[side]["parameters"]) for side in SIDES)
            used = " (used)" if name == chains["distribution"] else ""
            lines.append(f"  {name:<16}{ends:14.0f}{starts:14.0f}{ends + starts:14.0f}   {values}{used}")
    for side in ("opens", "closes"):
        phrases = [cue["phrase"] for cue in parameters.get("cue_phrases", ()) if cue["side"] == side]
        if phrases:
            lines.append(f"  {side} a story: " + " | ".join(phrases[:PHRASES_SHOWN]))
    return lines
