"""From programs' statistics to a model, and from a model to what `fit` prints."""

from storyseg.chains.endpoints import SIDES
from storyseg.chains.score import compare_distributions
from storyseg.fitting.method import Parameters
from storyseg.fitting.model import Model
from storyseg.fitting.show_fit import fit_show
from storyseg.fitting.shows import STRAYS, Shows
from storyseg.fitting.statistics import Statistics

PHRASES_SHOWN = 20
SHOWS_DESCRIBED = 20


def fit_model(statistics: Statistics) -> Model:
    """A model that tells no shows apart: its one fit serves every program."""
    return Model.of(statistics.settings, Shows.stated([STRAYS]), [(STRAYS, fit_show(statistics))], pooled=True)


def describe(model: Model) -> str:
    lines = [f"{model.settings.method} model {model.model_id}: {model.programs} programs, {model.labelled} with labels"]
    largest = sorted(model.fits, key=lambda show: -model.fits[show].programs)
    for show in largest[:SHOWS_DESCRIBED]:
        info = model.fits[show]
        lines += ["", f"show {show}: {info.programs} programs, {info.labelled} with labels"]
        for code, language in model.fit_for(show).languages.items():
            for group, parameters in language.groups.items() if language.programs else ():
                lines += [f"{code}, {group} programs", *_describe_group(parameters)]
    if rest := largest[SHOWS_DESCRIBED:]:
        lines += ["", f"and {len(rest)} smaller shows"]
    return "\n".join(lines)


def _describe_group(parameters: Parameters) -> list[str]:
    lines = []
    if "threshold" in parameters:
        lines.append(f"  threshold: {parameters['threshold']:g}")
    if "story_seconds" in parameters:
        lines.append(f"  mean story: {parameters['story_seconds']:.0f} s")
    if fits := compare_distributions(chains := parameters.get("chains", {})):
        lines.append(f"  maximum chaining distance: {chains['distance']:.1f} s (link F1 {max(chains['link_f1']):.3f})")
        lines.append(f"  {'log-likelihood':<16}{'ends (P)':>14}{'starts (F)':>14}{'sum':>14}   parameters (P; F)")
        for name, fit in fits.items():
            ends, starts = (fit[side].log_likelihood for side in SIDES)
            values = "; ".join(", ".join(f"{value:.4g}" for value in fit[side].parameters) for side in SIDES)
            used = " (used)" if name == chains["distribution"] else ""
            lines.append(f"  {name:<16}{ends:14.0f}{starts:14.0f}{ends + starts:14.0f}   {values}{used}")
    for side in ("opens", "closes"):
        phrases = [cue["phrase"] for cue in parameters.get("cue_phrases", ()) if cue["side"] == side]
        if phrases:
            lines.append(f"  {side} a story: " + " | ".join(phrases[:PHRASES_SHOWN]))
    return lines
