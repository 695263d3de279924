"""A tokenised program: what every method reads.

One convention holds everywhere: gap `i` lies just before sentence `i`, an array over gaps has one entry for each
sentence, and a boundary is the index of the sentence that opens a story. Gap 0 is never a boundary.
"""

from functools import cached_property, lru_cache

import msgspec
import numpy as np

from storyseg.analysis.matching import TOLERANCE_SECONDS
from storyseg.analysis.repetition import refrains
from storyseg.analysis.sentences import find_fragments, find_sentences
from storyseg.analysis.transcript import Transcript
from storyseg.arrays import Flags, Floats, Ints, owners
from storyseg.languages import Terms
from storyseg.languages.detection import Stretch
from storyseg.passes import Passes, finish
from storyseg.program import Program
from storyseg.settings import Settings


class Document:
    def __init__(self, transcript: Transcript, offsets: Ints, terms: Terms, roles: Ints) -> None:
        self.transcript = transcript
        self.program = transcript.program
        self.language = transcript.language.code
        self.offsets = offsets  # where each sentence starts in `transcript.text`, followed by the text's length
        self.terms = terms
        self.roles = roles  # for each of `transcript.units`
        self.size = len(offsets) - 1  # sentences

    def fragmented(self) -> Document:
        """This program with clauses and lines for sentences."""
        return Document(self.transcript, find_fragments(self.transcript, self.offsets), self.terms, self.roles)

    def parts(self) -> list[Document]:
        """Each stretch of one language as a document of its own, with its share of the labels."""
        if len(self.transcript.stretches) == 1:
            return [self]
        parts = []
        for stretch in self.transcript.stretches:
            start, end = self.transcript.utterance_offsets[[stretch.first, stretch.end]]
            first, last = self.offsets.searchsorted([start, end])
            ids, offsets, lengths = (column[slice(*self.term_bounds[[first, last]])] for column in self.terms)
            terms = Terms(ids, offsets - np.int32(start), lengths)
            roles = self.roles[slice(*self.unit_bounds[[first, last]])]
            part = Document(self.transcript.part(stretch), self.offsets[first : last + 1] - start, terms, roles)
            if self.labels is not None:
                starts = np.append(0, self.labels[(self.labels > first) & (self.labels < last)] - first)
                utterances, within = part.transcript.locate(part.offsets[starts])
                part.program.story_starts, part.program.story_offsets = utterances.tolist(), within.tolist()
                if self.non_story_labels is not None:
                    part.program.non_story_starts = utterances[self.non_story_labels[first + starts]].tolist()
            parts.append(part)
        return parts

    @cached_property
    def times(self) -> Floats:
        """The time of each gap, followed by the duration."""
        return self.transcript.clock_time(self.offsets)

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def tolerance(self) -> float:
        """How far in `times` a boundary may lie from a true one and still count, as in TDT."""
        return TOLERANCE_SECONDS if self.transcript.has_clock else self.transcript.language.tolerance

    @cached_property
    def term_bounds(self) -> Ints:
        """Sentence `i` holds the terms from `term_bounds[i]` to `term_bounds[i + 1]`."""
        return self.terms.offsets.searchsorted(self.offsets.astype(np.int32))

    @cached_property
    def unit_bounds(self) -> Ints:
        """The same for `transcript.units`."""
        return self.transcript.units_before.take(self.offsets).astype(np.int64)

    @cached_property
    def term_sentences(self) -> Ints:
        return owners(self.term_bounds)

    @cached_property
    def term_times(self) -> Floats:
        """Each term's time: the middle of its sentence, since word order says little about where a story starts."""
        return ((self.times[:-1] + self.times[1:]) / 2).repeat(self.term_bounds[1:] - self.term_bounds[:-1])

    @cached_property
    def pauses(self) -> Floats:
        """The silence at each gap: 0 inside an utterance, and where there are no times."""
        transcript, pauses = self.transcript, np.zeros(self.size)
        if transcript.has_clock:
            utterances, within = transcript.locate(self.offsets[1:-1])
            pauses[1:] = transcript.silences.take(utterances) * (within == 0)
        return pauses

    @cached_property
    def labels(self) -> Ints | None:
        """The true boundaries, each moved to the nearest gap. None for a program without labels."""
        if self.program.story_starts is None:
            return None
        gaps = np.unique(self._labelled_gaps)
        return gaps[(gaps > 0) & (gaps < self.size)]

    @cached_property
    def non_story_labels(self) -> Flags | None:
        """Which sentences are labelled as adverts, teasers and the like. None where the labels do not say."""
        if self.program.story_starts is None or self.program.non_story_starts is None:
            return None
        flags = np.zeros(self.size, np.bool_)
        for gap, start in sorted(zip(self._labelled_gaps.tolist(), self.program.story_starts, strict=True)):
            flags[gap:] = start in self.program.non_story_starts
        return flags

    @property
    def _labelled_gaps(self) -> Ints:
        offsets = self.transcript.utterance_offsets[self.program.story_starts or []] + (self.program.story_offsets or 0)
        return np.searchsorted((self.offsets[:-1] + self.offsets[1:]) / 2, offsets)


def analyse(program: Program, settings: Settings) -> Document:
    """Tokenise a program and form its sentences. Raises `UnusableInputError` where that cannot be done."""
    return finish(analyse_in_passes(program, settings))


def analyse_in_passes(program: Program, settings: Settings) -> Passes[Document]:
    transcript = Transcript(program, program.language or settings.language)
    yield
    if len(transcript.stretches) == 1:
        return (yield from _analyse_stretch(transcript, settings))
    starts = transcript.utterance_offsets[[stretch.first for stretch in transcript.stretches]].tolist()
    parts = [finish(_analyse_stretch(transcript.part(stretch), settings)) for stretch in transcript.stretches]
    offsets = [part.offsets[:-1] + start for part, start in zip(parts, starts, strict=True)]
    terms = [part.terms._replace(offsets=part.terms.offsets + start) for part, start in zip(parts, starts, strict=True)]
    return Document(
        transcript,
        np.concatenate((*offsets, [len(transcript.text)])),
        Terms(*np.concatenate(terms, axis=1)),
        np.concatenate([part.roles for part in parts]),
    )


def _analyse_stretch(transcript: Transcript, settings: Settings) -> Passes[Document]:
    terms, roles = transcript.language.tokenise(transcript.codes, transcript.units, settings)
    yield
    document = Document(transcript, find_sentences(transcript, roles), terms, roles)

    refrained = refrains(transcript.units.ids, document.unit_bounds)
    if not np.count_nonzero(refrained) and not len(transcript.looped_offsets):
        return document
    muted = refrained.take(document.term_sentences)
    if len(transcript.looped_offsets):
        muted |= np.isin(terms.offsets, transcript.looped_offsets)
    return Document(transcript, document.offsets, Terms(*(column[~muted] for column in terms)), roles)


_DECODER = msgspec.msgpack.Decoder(tuple[bytes, str, list[Stretch], bytes, bytes, bytes])
_PROGRAM_DECODER = msgspec.json.Decoder(Program)


@lru_cache(maxsize=1)  # one that is sampled is mostly handed on next
def pack(document: Document) -> bytes:
    """A document as bytes, from which `unpack` restores it without tokenising again."""
    # JSON, unlike MessagePack, carries any number that a program's metadata came with.
    program = msgspec.json.encode(document.program)
    offsets, terms = document.offsets.astype(np.int64), np.array(document.terms, np.int32)
    arrays = (array.data for array in (offsets, terms, np.ascontiguousarray(document.roles)))
    return msgspec.msgpack.encode((program, document.language, document.transcript.stretches, *arrays))


def unpack(data: bytes) -> Document:
    program, language, stretches, offsets, terms, roles = _DECODER.decode(data)
    return Document(
        Transcript(_PROGRAM_DECODER.decode(program), language, stretches),
        np.frombuffer(offsets, np.int64).copy(),
        Terms(*np.frombuffer(terms, np.int32).reshape(3, -1).copy()),
        np.frombuffer(roles, np.uint8).copy(),
    )
