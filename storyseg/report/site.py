"""Writing the pages."""

import hashlib
import os
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from storyseg.errors import UsageError
from storyseg.output.destination import Destination, file_stem
from storyseg.output.selection import ORDERS, Selection
from storyseg.program import Program
from storyseg.report.charts import clock
from storyseg.report.model_page import model_page
from storyseg.report.overview import overview
from storyseg.report.program_page import program_page
from storyseg.report.reading import parts_of, program_list, read_programs
from storyseg.report.recordings import find_recording
from storyseg.report.search_index import SearchIndex
from storyseg.report.topics_page import topics_page
from storyseg.results import Results

INDEX = "index.html"
_SHOWN_IN_LIST = ("judgement", "timed", "corrected", "title")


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
    parts = parts_of(results)
    programs = program_list(parts)
    labelled = {each.program_id: each for each in references or () if each.story_starts is not None}
    if references is not None and not labelled:
        raise UsageError("no reference program has labels: add story_starts or --labels")
    if labelled and labelled.keys().isdisjoint(programs["program_id"].to_pylist()):
        raise UsageError(f"no reference program is among the results in {results.folder}")
    matching, chosen = selection.matching(programs), selection.choose(programs, labelled)
    listed = chosen.to_pylist()
    places = {row["program_id"]: place for place, row in enumerate(listed)}
    shared = _shared_folder(programs["program_id"])
    load_model, templates = lru_cache(4)(results.model), _templates(results, shared)

    with Destination(folder, "report", results) as destination:

        def render(name: str, template: str | None = None, **values: Any) -> None:
            page = templates.get_template(template or name).render(root="../" * name.count("/"), **values)
            destination.write(name, page.encode())

        destination.claim(INDEX)
        for asset in (files("storyseg.report") / "static").iterdir():
            destination.write(f"static/{asset.name}", asset.read_bytes())
        search = SearchIndex(destination)
        for rows in read_programs(parts, chosen["program_id"].combine_chunks()):
            program_id = rows.program["program_id"]
            page = program_page(rows, load_model(rows.program["model_id"]), labelled.get(program_id))
            place = places[program_id]
            listed[place] |= {name: page[name] for name in _SHOWN_IN_LIST}
            neighbours = {"previous": listed[place - 1 : place], "next": listed[place + 1 : place + 2]}
            recording = page["timed"] and find_recording(program_id, rows.program["source"], Path(folder, "programs"))
            render(_page_name(program_id), "program.html", neighbours=neighbours, recording=recording, **page)
            search.add_page(program_id, rows.program["aired_at"], page["story_texts"])
        search.finish_pages()
        if len(listed) < len(matching):
            search.add_outlines(
                parts, matching["program_id"].combine_chunks() if len(matching) < len(programs) else None
            )

        pages = {row["program_id"]: (_page_name(row["program_id"]), row["timed"]) for row in listed}
        data = {
            "fullText": search.full_text,
            "outlines": search.outlines,
            "pages": [*pages.items()],
            "sharedFolder": shared,
        }
        render("search.html", data=msgspec.to_builtins(data), pages=pages, matching=len(matching))
        topics = topics_page(results, parts, matching) if len(matching) and results.has("topics") else {"topics": None}
        render("topics.html", pages=pages, **topics)
        model = load_model(None) if results.manifest.model else None
        render("model.html", **model_page(model, matching))
        order = ORDERS[selection.order]
        if selection.order == "newest" and (undated := chosen["aired_at"].null_count):
            order = (
                "by name, since none has a date" if undated == len(chosen) else f"{order}, then those without a date"
            )
        render(
            INDEX, listed=listed, order=order, judged=bool(labelled), model=model, **overview(results, parts, programs)
        )
    return Report(destination.folder / INDEX, len(listed), len(programs))


def _page_name(program_id: str) -> str:
    return f"programs/{file_stem(program_id)}.html"


def _shared_folder(program_ids: pa.ChunkedArray) -> str:
    """The folder that holds all the programs named by a path. The rest of a path is a short name that is unique."""
    paths = program_ids.filter(pc.match_substring_regex(program_ids, r"^(/|\w+://)"))
    first, last = ((each or "").split("/")[:-1] for each in pc.min_max(paths).as_py().values())
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(first, last, strict=False))
    return "".join(f"{folder}/" for folder, _ in shared)


def _count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _templates(results: Results, shared_folder: str) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("storyseg.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.filters |= {
        "clock": clock,
        "counted": _count,
        "number": "{:,.0f}".format,
        "page": _page_name,
        "short_name": lambda program_id: program_id.removeprefix(shared_folder),
    }
    # Corrections belong to the output folder, so that they outlive a report with another selection.
    location = results.folder if "://" in results.folder else os.path.realpath(results.folder)
    templates.globals["archive"] = hashlib.blake2b(os.fsencode(location), digest_size=8).hexdigest()
    return templates
