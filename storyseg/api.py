"""Segment, fit and evaluate in one process, through the same functions as the command's workers."""

import os
import pathlib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import msgspec

from storyseg import evaluation
from storyseg.analysis.document import Document, pack, unpack
from storyseg.corrections import Correction
from storyseg.errors import ModelError, UnusableInputError, UsageError
from storyseg.evaluation import Evaluation, Place
from storyseg.fitting.model import Model, check_replaceable, read_model
from storyseg.fitting.show_fit import ShowFit, fit_show
from storyseg.fitting.shows import find_shows
from storyseg.fitting.statistics import Statistics
from storyseg.methods.chains import distribution_notice
from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions
from storyseg.results import Results
from storyseg.settings import Settings, dictionary_entries, read_user_dictionary
from storyseg.sources import IN_MEMORY, InputWarning, Path, Rejections, Source, read_source, read_text
from storyseg.steps import ToSegment, analyse_programs, program_of, segment_programs
from storyseg.storage import Storage
from storyseg.stories import Story

if TYPE_CHECKING:
    from storyseg.readers.labels import Labels


def segment(
    source: Source | None = None,
    *,
    text: str | None = None,
    model: Model | Path | None = None,
    labels: Path | None = None,
    method: str | None = None,
    language: str | None = None,
    story_length: float | None = None,
    program_id: str | None = None,
    rejected: list[Rejection] | None = None,
    **options: Any,
) -> list[Story]:
    """The stories of a path, a transcript's text, utterances or programs, in order.

    Without a model, each show in this input is fitted on its own programs. The programs in a `labels` file get exactly
    its stories; `story_starts` is never read. `program_id` names text or utterances. `options` are the other fields of
    `Settings` and `ReadOptions`. Input that cannot be used goes to `rejected`, or else to a warning.
    """
    if (source is None) == (text is None):
        raise UsageError("pass either a source or text=...")
    stated, reading = _split(options | {"method": method, "language": language, "story_length": story_length}, False)
    fitted = None if model is None else _adjusted(model if isinstance(model, Model) else load_model(model), stated)
    rejections = Rejections(rejected)
    given = _read_labels(labels, reading)
    records = read_text(text or "", reading) if source is None else read_source(source, reading, labels)
    programs = rejections.programs(records)
    if program_id is not None:
        if any(program.program_id != IN_MEMORY for program in programs):
            raise UsageError("program_id names text or utterances: files and programs have ids of their own")
        programs = [msgspec.structs.replace(program, program_id=program_id) for program in programs]

    corrections = {} if given is None else _corrections(programs, given, rejections)
    unsegmented: Iterable[Program | Document] = programs
    if fitted is None:  # corrections are not learned from, so that they change no other program
        packed: list[bytes] = []
        fitted, unsegmented = _fitted(programs, Settings(**stated), rejections, packed), map(unpack, packed)
    found = {}
    requests = (ToSegment(each, fitted, None, corrections.get(program_of(each).program_id)) for each in unsegmented)
    for result in rejections.usable(segment_programs(requests)):
        found[result.document.program.program_id] = result.stories
        for line in result.lost:
            rejections.add(result.document.program, line)
    stories = [story for program in programs for story in found.get(program.program_id, ())]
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
    rejections = Rejections(rejected)
    model = _fitted(_labelled(source, labels, reading, rejections), Settings(**stated), rejections)
    rejections.report(model.programs)
    if not model.programs:
        raise UnusableInputError("no program in the input is usable, so there is nothing to fit")
    return model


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
        return read_model(os.path.abspath(path), Storage().read)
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
    Storage().write(path, model.to_bytes(), durable=True)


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
        _warn(f"{' and '.join(ignored)} is ignored, since the model has its own")
    return model


def _read_labels(path: Path | None, options: ReadOptions) -> Labels | None:
    if path is None:
        return None
    from storyseg.readers.labels import read_labels

    path = os.path.realpath(os.path.expanduser(path))
    if not os.path.isfile(path):
        raise UsageError(f"the labels file {path} does not exist")
    with open(path, "rb") as stream:
        return read_labels(stream, path, options)


def _match(labels: Labels, programs: list[Program]) -> list[str | None]:
    """The name under which the labels hold each program."""
    names = list(map(labels.for_files(program.source for program in programs).name_of, programs))
    if unused := labels.unmatched(names):
        message = f"labels match no program in the input: {', '.join(unused[:5])} ({len(unused)} in all)"
        if programs and not any(names):
            raise UsageError(message)
        _warn(message)
    return names


def _labelled(source: Source, path: Path | None, options: ReadOptions, rejections: Rejections) -> list[Program]:
    labels = _read_labels(path, options)
    programs, labelled = rejections.programs(read_source(source, options, path)), []
    if labels is None:
        return programs
    _match(labels, programs)
    for program in programs:
        try:
            labelled.append(labels.apply(program))
        except UnusableInputError as error:
            rejections.add(program, str(error))
    return labelled


def _corrections(programs: list[Program], labels: Labels, rejections: Rejections) -> dict[str, Correction]:
    corrections = {}
    for program, name in zip(programs, _match(labels, programs), strict=True):
        try:
            if name is not None and not labels.withdraws(name):
                corrections[program.program_id] = labels.correction(name, program)
        except UnusableInputError as error:
            rejections.add(program, f"its labels were not used: {error}")
    return corrections


def _fitted(
    programs: list[Program], settings: Settings, rejections: Rejections, to_segment: list[bytes] | None = None
) -> Model:
    """With `to_segment`, labels are not read, and the documents are kept there so that none is tokenised twice."""

    def fits() -> Iterator[tuple[str, ShowFit]]:
        for show, own in members.items():
            statistics = Statistics(settings, use_labels=to_segment is None)
            for document in rejections.usable(analyse_programs(own, settings)):
                statistics.add(document)
                if to_segment is not None:
                    to_segment.append(pack(document))
            if statistics.programs:
                yield show, fit_show(statistics)

    shows, members = find_shows(programs)
    model = Model.of(settings, shows, fits())
    if notice := distribution_notice(model):
        _warn(notice)
    return model


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))
