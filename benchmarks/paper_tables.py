"""Tables 1 and 2 of Chan, Xie and Meng (2007) on our corpora, as Markdown: fitted on train, measured on dev."""

import argparse

import corpora

from storyseg.analysis.document import analyse
from storyseg.chains.endpoints import SIDES
from storyseg.evaluation import evaluate
from storyseg.fitting.groups import Group, groups_of
from storyseg.fitting.model import Model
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


def print_table_1(corpus: str, model: Model, language: str) -> None:
    groups = model.languages[language].groups
    apart = {length: groups[Group(None, length)] for length in ("short", "long") if Group(None, length) in groups}
    chains = {name: fit["chains"] for name, fit in (apart if len(apart) == 2 else {"all": groups[Group()]}).items()}
    columns = [f"{name} {side}" for name in chains for side in "PF"]
    corpora.print_heading(f"Table 1, `{corpus}`: log-likelihood", "distribution", *columns, "sum", "sum in the paper")
    for name in DISTRIBUTIONS:
        values = [fit["fits"][name][side]["log_likelihood"] for fit in chains.values() for side in SIDES]
        corpora.print_row(name, *(f"{value:,.0f}" for value in (*values, sum(values), PAPER_SUMS[name])))
    distances = ", ".join(f"{name} {fit['distance']:.1f} s" for name, fit in chains.items())
    print(f"\nMaximum chaining distance: {distances}. The paper has short 31.6 s, long 130.9 s.")


def print_table_2(corpus: str, models: dict[str, Model], dev: list[Program]) -> None:
    lengths = [groups_of(None, analyse(program, Settings()).duration)[0].length for program in dev]
    parts = {name: [p for p, length in zip(dev, lengths, strict=True) if length == name] for name in ("long", "short")}
    parts["overall"] = dev
    columns = [f"{name} ({len(programs)})" for name, programs in parts.items()]
    corpora.print_heading(f"Table 2, `{corpus}`: F1 (exact F1)", "scheme", *columns, "the same in the paper")
    for scheme, (_, paper) in SCHEMES.items():
        cells = ["no times"] * len(parts)
        if scheme in models:
            found = corpora.segment(dev, models[scheme])
            scores = [programs and evaluate(programs, found).overall for programs in parts.values()]
            cells = [f"{each.f1:.3f} ({each.exact_f1:.3f})" if each else "-" for each in scores]
        corpora.print_row(scheme, *cells, paper)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_corpus_arguments(parser, [name for name, (train, _) in corpora.SPLITS.items() if train])
    args = parser.parse_args()
    for corpus in args.corpora:
        train, dev = (corpora.load(files, args.limit) for files in corpora.SPLITS[corpus])
        models = {
            scheme: corpora.fit(train, settings, use_labels=True)
            for scheme, (settings, _) in SCHEMES.items()
            if settings.method != "pause" or dev[0].utterances[0].start is not None
        }
        if corpora.SPLITS[corpus][0].startswith(f"{corpus}/"):  # otherwise it repeats another corpus's
            print_table_1(corpus, models["log-normal"], dev[0].language)
        print_table_2(corpus, models, dev)


if __name__ == "__main__":
    main()
