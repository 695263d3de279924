"""From file names to stories. Rejections travel on as ordinary records, since side outputs leak on Dask."""

from collections.abc import Iterator

import apache_beam as beam
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from storyseg import readers
from storyseg.analysis.document import Document, analyse
from storyseg.errors import UnusableInputError
from storyseg.fitting.model import Model
from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions
from storyseg.settings import Settings
from storyseg.stories import SegmentedProgram, segment_document


class ReadPrograms(beam.PTransform):
    """Absolute paths or URLs to `Program`s and `Rejection`s."""

    def __init__(self, options: ReadOptions | None = None) -> None:
        super().__init__()
        self._options = options or ReadOptions()

    def expand(self, paths: beam.PCollection) -> beam.PCollection:
        return paths | beam.Filter(readers.is_transcript) | beam.FlatMap(_read, self._options)


class Analyse(beam.PTransform):
    """`Program`s to `Document`s: tokenised once, for both fitting and segmenting."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, programs: beam.PCollection) -> beam.PCollection:
        return programs | beam.Map(_analyse, self._settings)


class SegmentStories(beam.PTransform):
    """`Program`s or `Document`s to `SegmentedProgram`s. The model may be a singleton side input."""

    def __init__(self, model: Model | beam.pvalue.AsSingleton) -> None:
        super().__init__()
        self._model = model

    def expand(self, programs: beam.PCollection) -> beam.PCollection:
        return programs | beam.Map(_segment, self._model)


def _read(path: str, options: ReadOptions) -> Iterator[Program | Rejection]:
    try:
        with FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED) as stream:
            yield from readers.read(stream, path, options)
    except OSError as error:
        yield Rejection.unreadable(path, error)


def _analyse(record: Program | Document | Rejection, settings: Settings) -> Document | Rejection:
    if not isinstance(record, Program):
        return record
    try:
        return analyse(record, settings)
    except UnusableInputError as error:
        return Rejection(record.source, record.line, record.program_id, str(error))


def _segment(record: Program | Document | Rejection, model: Model) -> SegmentedProgram | Rejection:
    document = _analyse(record, model.settings)
    return document if isinstance(document, Rejection) else segment_document(document, model)
