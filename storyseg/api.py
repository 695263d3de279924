"""Segment, fit and evaluate in one process, through the same functions as the command's workers."""

import os
import pathlib
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from storyseg import evaluation
from storyseg.analysis.document import Document, analyse, pack, unpack
from storyseg.errors import ModelError, UnusableInputError, UsageError
from storyseg.evaluation import Evaluation, Place
from storyseg.fitting.fit import fit_model
from storyseg.fitting.model import Model, check_replaceable
from storyseg.fitting.statistics import Statistics
from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions
from storyseg.results import Results
from storyseg.settings import Settings, dictionary_entries, read_user_dictionary
from storyseg.sources import IN_MEMORY, InputWarning, Path, Rejections, Source, read_source, read_text
from storyseg.stories import Story, segment_document


def segment(
    source: Source | None = None,
    *,
    text: str | None = None,
    model: Model | Path | None = None,
    method: str | None = None,
    language: str | None = None,
    story_length: float | None = None,
    program_id: str | None = None,
    rejected: list[Rejection] | None = None,
    **options: Any,
) -> list[Story]:
    """The stories of a path, a transcript's text, utterances or programs, in order. Labels are never read.

    Without a model, one is fitted on this input alone. `program_id` names text or utterances. `options` are the
    other fields of `Settings` and `ReadOptions`. Input that cannot be used goes to `rejected`, or else to a warning.
    """
    if (source is None) == (text is None):
        raise UsageError("pass either a source or text=...")
    stated, reading = _split(options | {"method": method, "language": language, "story_length": story_length}, False)
    fitted = None if model is None else _adjusted(model if isinstance(model, Model) else load_model(model), stated)
    rejections = Rejections(rejected)
    programs = rejections.settle(read_text(text or "", reading) if source is None else read_source(source, reading))
    if program_id is not None:
        if any(program.program_id != IN_MEMORY for program in programs):
            raise UsageError("program_id names text or utterances: files and programs have ids of their own")
        programs = [msgspec.structs.replace(program, program_id=program_id) for program in programs]

    documents = _analysed(programs, fitted.settings if fitted else Settings(**stated), rejections)
    if fitted is None:
        statistics, packed = Statistics(Settings(**stated), use_labels=False), []
        for document in documents:
            statistics.add(document)
            packed.append(pack(document))
        fitted, documents = fit_model(statistics), map(unpack, packed)
    stories = [story for document in documents for story in segment_document(document, fitted).stories]
    rejections.report(len(stories))
    return stories


def fit(
    source: Source,
    *,
    labels: Path | None = None,
    method: str | None = None,
    language: str | None = None,
    rejected: list[Rejection] | None = None,
    **options: Any,
) -> Model:
    """A model of these programs, learned from their `story_starts` or a labels file where there are any."""
    stated, reading = _split(options | {"method": method, "language": language}, True)
    statistics, rejections = Statistics(Settings(**stated), use_labels=True), Rejections(rejected)
    for document in _analysed(_labelled(source, labels, reading, rejections), statistics.settings, rejections):
        statistics.add(document)
    rejections.report(statistics.programs)
    if not statistics.programs:
        raise UnusableInputError("no program in the input is usable, so there is nothing to fit")
    return fit_model(statistics)


def evaluate(
    reference: Source,
    results: Iterable[Story] | Results | Path,
    *,
    labels: Path | None = None,
    rejected: list[Rejection] | None = None,
    **options: Any,
) -> Evaluation:
    """Score what `segment` returned, or an output folder, against labelled programs."""
    stated, reading = _split(options, True)
    if stated:
        raise TypeError(f"evaluate() takes no settings, such as {next(iter(stated))!r}")
    found: dict[str, list[Place]] = {}
    if isinstance(results, str | os.PathLike | Results):
        found = evaluation.found_boundaries(results if isinstance(results, Results) else Results(results))
    else:
        for story in results:
            places = found.setdefault(story.program_id, [])
            places += [(story.utterance_index, story.char_offset)] if story.story_index else []
    rejections = Rejections(rejected)
    programs = _labelled(reference, labels, reading, rejections)
    rejections.report(len(programs))
    scores = evaluation.evaluate(programs, found)
    if len(scores.missing) == scores.overall.programs:
        raise UsageError(f"the results hold none of the labelled programs, such as {scores.missing[0]}")
    if scores.missing:
        _warn(f"{len(scores.missing)} labelled programs are not in the results, so their boundaries count as missed")
    return scores


def load_model(path: Path) -> Model:
    """The model in a file, or the one that an output folder's next run uses."""
    path = os.path.expanduser(path)
    if os.path.isdir(path):
        return Results(path).model()
    try:
        with open(path, "rb") as stream:
            return Model.from_bytes(stream.read())
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from None
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None


def save_model(model: Model, path: Path) -> None:
    """Write a model whole or not at all. It replaces an older model, but no other file."""
    path = os.path.realpath(os.path.expanduser(path))
    if os.path.exists(path):
        with open(path, "rb") as old:
            check_replaceable(old, path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    unfinished = os.path.join(os.path.dirname(path), f".{uuid.uuid4().hex}")
    with open(unfinished, "wb") as stream:
        stream.write(model.to_bytes())
    os.replace(unfinished, path)


def _split(options: dict[str, Any], labels: bool) -> tuple[dict[str, Any], ReadOptions]:
    """The settings among the keyword arguments, and the options for reading."""
    given = {name: value for name, value in options.items() if value is not None}
    known = {*Settings.__struct_fields__, *ReadOptions.__struct_fields__} - {"labels"}
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}: the options are {', '.join(sorted(known))}")
    if isinstance(given.get("user_dictionary"), str | os.PathLike):
        path = os.path.expanduser(given["user_dictionary"])
        given["user_dictionary"] = read_user_dictionary(path, lambda path: pathlib.Path(path).read_bytes())
    elif "user_dictionary" in given:
        given["user_dictionary"] = dictionary_entries(given["user_dictionary"])
    if "story_length" in given:
        given["story_length"] = float(given["story_length"])  # 60 and 60.0 must give one model id
    if isinstance(given.get("columns"), Mapping):
        given["columns"] = tuple(f"{field}={heading}" for field, heading in given["columns"].items())
    stated = {name: given.pop(name) for name in Settings.__struct_fields__ if name in given}
    Settings(**stated)  # checks them before any input is read
    return stated, ReadOptions(**given, labels=labels)


def _adjusted(model: Model, stated: dict[str, Any]) -> Model:
    model = model.with_settings(stated.get("language"), stated.get("story_length"))
    if ignored := [name for name, value in stated.items() if getattr(model.settings, name) != value]:
        _warn(f"{' and '.join(ignored)} is ignored, since the model has its own", depth=2)
    return model


def _labelled(source: Source, path: Path | None, options: ReadOptions, rejections: Rejections) -> list[Program]:
    if path is None:
        return rejections.settle(read_source(source, options))
    from storyseg.readers.labels import read_labels

    path = os.path.realpath(os.path.expanduser(path))
    if not os.path.isfile(path):
        raise UsageError(f"the labels file {path} does not exist")
    with open(path, "rb") as stream:
        labels = read_labels(stream, path, options)
    programs, labelled = rejections.settle(read_source(source, options, path)), []
    labels = labels.for_files(program.source for program in programs)
    for program in programs:
        try:
            labelled.append(labels.apply(program))
        except UnusableInputError as error:
            rejections.add(program, str(error))
    if unused := labels.unmatched(map(labels.name_of, programs)):
        _warn(f"labels match no program in the input: {', '.join(unused[:5])} ({len(unused)} in all)", depth=2)
    return labelled


def _analysed(programs: Iterable[Program], settings: Settings, rejections: Rejections) -> Iterator[Document]:
    for program in programs:
        try:
            yield analyse(program, settings)
        except UnusableInputError as error:
            rejections.add(program, str(error))


def _warn(message: str, depth: int = 1) -> None:
    warnings.warn(message, InputWarning, stacklevel=2 + depth)
