"""Writing the pages."""

import hashlib
import os
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from storyseg.errors import UsageError
from storyseg.output.destination import Destination, file_stem, short_name
from storyseg.output.selection import ORDERS, Selection
from storyseg.program import Program
from storyseg.report.charts import clock
from storyseg.report.model_page import model_groups
from storyseg.report.overview import overview
from storyseg.report.program_page import program_page
from storyseg.report.reading import program_list, read_programs
from storyseg.results import Results

INDEX = "index.html"
_SHOWN_IN_LIST = ("digest", "judgement", "timed")


class Report(NamedTuple):
    first_page: Path
    shown: int
    programs: int


def write_report(
    results: Results,
    folder: str | os.PathLike[str],
    selection: Selection,
    references: Iterable[Program] | None = None,
) -> Report:
    programs = program_list(results)
    labelled = {each.program_id: each for each in references or () if each.story_starts is not None}
    if references is not None and not labelled:
        raise UsageError("no reference program has labels: add story_starts or --labels")
    if labelled and labelled.keys().isdisjoint(programs["program_id"].to_pylist()):
        raise UsageError(f"no reference program is among the results in {results.folder}")
    chosen = selection.choose(programs, labelled)
    listed = chosen.to_pylist()
    places = {row["program_id"]: place for place, row in enumerate(listed)}
    load_model, templates = lru_cache(4)(results.model), _templates(results)

    with Destination(folder, "report", results) as destination:

        def render(name: str, template: str, **values: Any) -> None:
            page = templates.get_template(template).render(root="../" * name.count("/"), **values)
            destination.write(name, page.encode())

        destination.claim(INDEX)
        for asset in (files("storyseg.report") / "static").iterdir():
            destination.write(f"static/{asset.name}", asset.read_bytes())
        for rows in read_programs(results, chosen["program_id"].combine_chunks()):
            program_id = rows.program["program_id"]
            page = program_page(rows, load_model(rows.program["model_id"]), labelled.get(program_id))
            place = places[program_id]
            listed[place] |= {name: page[name] for name in _SHOWN_IN_LIST} | {"title": rows.stories[0]["title"]}
            neighbours = {"previous": listed[place - 1 : place], "next": listed[place + 1 : place + 2]}
            render(_page_name(program_id), "program.html", neighbours=neighbours, **page)
        model = load_model(None) if results.manifest.model else None
        groups = model_groups(model, programs["language"].unique().to_pylist()) if model else []
        render("model.html", "model.html", model=model, groups=groups)
        figures = overview(results, programs)
        render(
            INDEX,
            "index.html",
            listed=listed,
            order=ORDERS[selection.order],
            judged=bool(labelled),
            model=model,
            **figures,
        )
    return Report(destination.folder / INDEX, len(listed), len(programs))


def _page_name(program_id: str) -> str:
    return f"programs/{file_stem(program_id)}.html"


def _templates(results: Results) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("storyseg.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"clock": clock, "short_name": short_name, "page": _page_name, "number": "{:,.0f}".format}
    # Corrections belong to the output folder, so that they outlive a report with another selection.
    location = results.folder if "://" in results.folder else os.path.realpath(results.folder)
    templates.globals["archive"] = hashlib.blake2b(os.fsencode(location), digest_size=8).hexdigest()
    return templates
