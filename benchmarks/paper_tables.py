"""The two papers' results on our corpora, as Markdown. What needs labels is fitted on train, and F1 is on dev.

Tables 1 and 2 are those of Chan, Xie and Meng (2007). The last sets `streamsage` beside StreamSage's own rule.
"""

import argparse

import corpora
import numpy as np

from storyseg.analysis.document import Document, analyse
from storyseg.arrays import Ints
from storyseg.chains.endpoints import SIDES, EndpointCounts, observe
from storyseg.chains.score import compare_distributions, fit_chains
from storyseg.evaluation import Place, evaluate
from storyseg.fitting.groups import LENGTHS, length_of
from storyseg.fitting.model import Model
from storyseg.methods.streamsage import boc_choi, noun_link
from storyseg.methods.streamsage.combination import believed
from storyseg.methods.streamsage.induced_ngrams import MIN_STORY_SECONDS
from storyseg.methods.streamsage.markers import marker_strength
from storyseg.methods.streamsage.selection import best_first, either, keep_apart
from storyseg.program import Program
from storyseg.settings import DISTRIBUTIONS, Settings

# Each with the paper's own F1 on TDT-2: long programs, short programs, overall.
SCHEMES = {
    "pause only": (Settings(method="pause"), "0.372 / 0.777 / 0.590"),
    "Stokes": (Settings(method="stokes"), "0.445 / 0.505 / 0.468"),
    "log-normal": (Settings(method="chains"), "0.535 / 0.746 / 0.641"),
    "Weibull": (Settings(method="chains", distribution="weibull"), "0.460 / 0.733 / 0.590"),
}
PAPER_SUMS = dict(zip(DISTRIBUTIONS, (-154430, -130735, -128833, -128825, -128553, -128518), strict=True))
TIMINGS = ("at the middle of their sentence", "where they are spoken")


def print_table_1(corpus: str, train: list[Program], dev: list[Program]) -> None:
    counts = {timing: {length: EndpointCounts() for length in LENGTHS} for timing in TIMINGS}
    for program in train:
        document = analyse(program, Settings())
        spoken = document.transcript.clock_time(document.terms.offsets)
        for timing, times in zip(TIMINGS, (document.term_times, spoken), strict=True):
            document.term_times = times
            counts[timing][length_of(document.duration)].add(observe(document, document.labels))
    for timing, by_length in counts.items():
        fits = {length: fit_chains(each, "log-normal") for length, each in by_length.items()}
        fits = {length: fit for length, fit in fits.items() if "histograms" in fit}
        columns = [f"{length} {side}" for length in fits for side in "PF"]
        title = f"Table 1, `{corpus}`: log-likelihood, with terms timed {timing}"
        corpora.print_heading(title, "distribution", *columns, "sum", "sum in the paper")
        compared = list(map(compare_distributions, fits.values()))
        for name in DISTRIBUTIONS:
            values = [each[name][side].log_likelihood for each in compared for side in SIDES]
            corpora.print_row(name, *(f"{value:,.0f}" for value in (*values, sum(values), PAPER_SUMS[name])))
        distances = ", ".join(f"{length} {fit['distance']:.1f} s" for length, fit in fits.items())
        print(f"\nMaximum chaining distance: {distances}. The paper has short 31.6 s, long 130.9 s.")


def print_table_2(corpus: str, train: list[Program], dev: list[Program]) -> None:
    lengths = [length_of(analyse(program, Settings()).duration) for program in dev]
    parts = {name: [p for p, length in zip(dev, lengths, strict=True) if length == name] for name in ("long", "short")}
    parts["overall"] = dev
    columns = [f"{name} ({len(programs)})" for name, programs in parts.items()]
    corpora.print_heading(f"Table 2, `{corpus}`: F1 (exact F1)", "scheme", *columns, "the same in the paper")
    for scheme, (settings, paper) in SCHEMES.items():
        cells = ["no times"] * len(parts)
        if settings.method != "pause" or dev[0].utterances[0].start is not None:
            found = corpora.segment(dev, corpora.fit(train, settings, use_labels=True))
            cells = [f1_cell(programs, found) if programs else "-" for programs in parts.values()]
        corpora.print_row(scheme, *cells, paper)


def published_rule(document: Document, model: Model) -> Ints:
    """StreamSage's section 2.4 alone. Of believed gaps close together, it keeps one as `streamsage` does."""
    parameters = model.parameters_for(document)
    by_links = noun_link.find_boundaries(document, *noun_link.link_band(document, parameters))
    by_windows, markers = boc_choi.find_boundaries(document), marker_strength(document, parameters["markers"])
    gaps = np.flatnonzero(believed(by_links, by_windows, markers))
    ranked = best_first(gaps, (markers > 0) + either(either(by_links[0], by_windows[0]), markers))
    return np.sort(keep_apart(ranked, document.times, MIN_STORY_SECONDS))


def print_combination(corpus: str, train: list[Program], dev: list[Program]) -> None:
    """Both read no labels, so they are fitted on what they segment, as in an archive."""
    model, published = corpora.fit(dev, Settings(method="streamsage"), use_labels=False), {}
    for program in dev:
        document = analyse(corpora.without_labels(program), model.settings)
        utterances, offsets = document.transcript.locate(document.offsets[published_rule(document, model)])
        published[program.program_id] = list(zip(utterances.tolist(), offsets.tolist(), strict=True))
    corpora.print_heading(f"Combination, `{corpus}`: F1 (exact F1), without labels", "the paper's rule", "`streamsage`")
    corpora.print_row(f1_cell(dev, published), f1_cell(dev, corpora.segment(dev, model)))


def f1_cell(programs: list[Program], found: dict[str, list[Place]]) -> str:
    scores = evaluate(programs, found).overall
    return f"{scores.f1:.3f} ({scores.exact_f1:.3f})"


TABLES = {"1": print_table_1, "2": print_table_2, "combination": print_combination}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_corpus_arguments(parser, ["xwlb", "xwlb-noisy", "cankao", "cnn"])
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    args = parser.parse_args()
    for corpus in args.corpora:
        train, dev = (corpora.load(files, args.limit) for files in corpora.SPLITS[corpus])
        for table in args.tables:
            TABLES[table](corpus, train, dev)


if __name__ == "__main__":
    main()
