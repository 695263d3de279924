"""The search page's data: an inverted index in files small enough that a query loads only a few.

The index comes in segments, which bounds memory. A segment has shards, which list the stories that hold each key, and
blocks of stories. A key is the hash of a word, or a pair of characters in a script without spaces. `search_index.js`
makes the same keys of a query. The files are scripts, since a page on disk may load nothing else.
"""

import base64
import hashlib
import math
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storyseg.arrays import Flags, Ints, compiled
from storyseg.languages.text import DIGIT, HAN, LETTER, SPACE, classify, fold
from storyseg.output.destination import Destination
from storyseg.report.reading import TERMS_SHOWN, Part, Stamp

VERSION = 1  # of the files' layout and keys
SEGMENT_BYTES = 256 << 20  # of `stories` files
SEGMENT_CHARACTERS = 8 << 20  # of full text
KEYS_IN_A_SHARD, CHARACTERS_IN_A_BLOCK = 60_000, 150_000
_SEPARATOR, _BLANK, _SPELLED, _UNSPACED = range(4)


class Segment(msgspec.Struct):
    name: str
    shards: int
    blocks: int
    block_size: int  # in stories

    def files(self) -> list[str]:
        parts = [*(f"k{shard}" for shard in range(self.shards)), *(f"s{block}" for block in range(self.blocks))]
        return [f"search/{self.name}-{part}.js" for part in parts]


class StoryText(NamedTuple):
    """A story on a page."""

    title: str
    first_piece: int
    pieces: list[str]
    seconds: list[float]


class SearchIndex:
    """Holds the full text of the programs that have a page, and the titles and key terms of all."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self.full_text: list[Segment] = []
        self.outlines: list[Segment] = []
        self._waiting: list[dict[str, Any]] = []
        self._characters = 0
        self._script("search/alphabet.js", [_base64(table) for table in _alphabet()])

    def add_page(self, program_id: str, aired_at: str | None, stories: list[StoryText]) -> None:
        """A story's text is a line for the title and one for each piece."""
        for title, first_piece, pieces, seconds in stories:
            text = "\n".join(line.replace("\n", " ") for line in (f"{title} ·", *pieces))
            row = {"program_id": program_id, "aired_at": aired_at, "text": text, "index": first_piece}
            self._waiting.append(row | {"seconds": [int(each) for each in seconds]})
            self._characters += len(text)
        if self._characters > SEGMENT_CHARACTERS:
            self.finish_pages()

    def finish_pages(self) -> None:
        if self._waiting:
            self.full_text.append(self._write(f"text{len(self.full_text)}", pa.Table.from_pylist(self._waiting)))
        self._waiting, self._characters = [], 0

    def add_outlines(self, parts: list[Part], program_ids: pa.Array | None) -> None:
        """Index these programs, or all. A segment whose tables have not changed since the last report is kept."""
        chosen = None if program_ids is None else program_ids.sort().to_pylist()
        settings = msgspec.msgpack.encode((VERSION, [table.tobytes() for table in _alphabet()], chosen))
        for group, stamps in _groups(parts):
            name = hashlib.blake2b(settings + repr(stamps).encode(), digest_size=8).hexdigest()
            segment = self._kept(name)
            if segment is None:
                segment = self._write(name, pa.concat_tables(_outlines(part, program_ids) for part in group))
                self._destination.write(f"search/{name}.json", msgspec.json.encode(segment))
            self.outlines.insert(0, segment)  # later parts hold later programs

    def _kept(self, name: str) -> Segment | None:
        folder = self._destination.folder
        try:
            segment = msgspec.json.decode((folder / f"search/{name}.json").read_bytes(), type=Segment)
        except OSError, ValueError:
            return None
        if not all((folder / file).is_file() for file in segment.files()):
            return None
        for file in (f"search/{name}.json", *segment.files()):
            self._destination.claim(file)
        return segment

    def _write(self, name: str, stories: pa.Table) -> Segment:
        if not len(stories):
            return Segment(name, 0, 0, 1)
        texts = stories["text"].combine_chunks()
        offsets, data = np.frombuffer(texts.buffers()[1], np.int32), np.frombuffer(texts.buffers()[2], np.uint8)
        postings = _postings(data, offsets[texts.offset :][: len(texts) + 1], *_alphabet())
        postings.sort()
        postings = postings[_opens_run(postings)]
        size = max(1, CHARACTERS_IN_A_BLOCK * len(texts) // texts.nbytes)
        segment = Segment(name, len(postings) // KEYS_IN_A_SHARD + 1, math.ceil(len(texts) / size), size)
        blocks = (_block(stories.slice(first, size)) for first in range(0, len(texts), size))
        for file, content in zip(segment.files(), chain(_shards(postings, segment.shards), blocks), strict=True):
            self._script(file, content)
        return segment

    def _script(self, file: str, content: object) -> None:
        self._destination.write(file, b"document.currentScript.content = " + msgspec.json.encode(content))


def _groups(parts: list[Part]) -> Iterator[tuple[list[Part], list[Stamp]]]:
    """Runs of parts that make a segment."""
    stamps: list[Stamp] = []
    for end, part in enumerate(parts, 1):
        stamps.append(part.stamp("stories"))
        if sum(stamp.size for stamp in stamps) > SEGMENT_BYTES or end == len(parts):
            yield parts[end - len(stamps) : end], stamps
            stamps = []


def _outlines(part: Part, program_ids: pa.Array | None) -> pa.Table:
    stories = part.read(
        "stories", ["program_id", "aired_at", "story_index", "start_s", "title", "terms.list.element.term"]
    )
    if program_ids is not None:
        stories = stories.filter(pc.is_in(stories["program_id"], program_ids))
    terms = pc.list_slice(stories["terms"].combine_chunks(), 0, TERMS_SHOWN)
    joined = pc.binary_join(pa.ListArray.from_arrays(terms.offsets, terms.values.field("term")), " · ")
    return pa.table(
        {
            "program_id": stories["program_id"],
            "aired_at": stories["aired_at"],
            "text": pc.binary_join_element_wise(stories["title"], joined, " ·\n"),
            "index": stories["story_index"],
            "seconds": stories["start_s"].cast(pa.int32(), safe=False),
        }
    )


def _shards(postings: Ints, count: int) -> Iterator[list[str]]:
    """Each shard's keys, where each key's stories start, and those stories. The top 16 bits choose the shard."""
    tops = -(-np.arange(1, count, dtype=np.int64) * 0x10000 // count)
    for shard in np.split(postings, postings.searchsorted(tops.astype(np.uint64) << np.uint64(48))):
        keys = shard >> np.uint64(32)
        firsts = np.flatnonzero(_opens_run(keys))
        yield [_base64(each.astype("<u4")) for each in (keys[firsts], np.append(firsts, len(shard)), shard)]


def _opens_run(values: Ints) -> Flags:
    opens = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=opens[1:])
    return opens


def _block(stories: pa.Table) -> dict[str, Any]:
    runs = pc.run_end_encode(stories["program_id"].combine_chunks())
    ends = runs.run_ends.to_numpy()
    programs = zip(ends.tolist(), runs.values.to_pylist(), stories["aired_at"].take(ends - 1).to_pylist(), strict=True)
    columns = {"text": stories["text"].to_numpy().tolist(), "index": stories["index"].to_numpy().tolist()}
    return columns | {"programs": list(programs), "seconds": stories["seconds"].to_pylist()}


def _base64(values: Ints) -> str:
    return base64.b64encode(values.tobytes()).decode()


@cache
def _alphabet() -> tuple[Ints, Ints]:
    """For each character of the basic plane: its folded form, and its role."""
    codes = fold(np.arange(0x10000, dtype="<u4").tobytes().decode("utf-32-le", "replace"))
    classes = classify(codes)
    roles = np.select(
        [classes == SPACE, np.isin(classes, (LETTER, DIGIT)), classes == HAN], [_BLANK, _SPELLED, _UNSPACED]
    )
    return codes.astype("<u2"), roles.astype(np.uint8)


@compiled
def _postings(data: Ints, offsets: Ints, folded: Ints, roles: Ints) -> Ints:
    """Key and story, in the upper and lower halves of a number, for each word and pair in stories of UTF-8 text."""
    found = np.empty((offsets[-1] - offsets[0]) // 2 + len(offsets), np.uint64)
    count = 0
    for story in range(len(offsets) - 1):
        at, end = np.int64(offsets[story]), offsets[story + 1]
        word = stem = last = pending = np.int64(0)
        letters = 0
        while at <= end:
            code = np.int64(data[at]) if at < end else np.int64(0)
            at += 1
            if code >= 0xF0:
                code, at = np.int64(0), at + 3
            elif code >= 0xE0:
                code, at = (code & 15) << 12 | (data[at] & 63) << 6 | data[at + 1] & 63, at + 2
            elif code >= 0xC0:
                code, at = (code & 31) << 6 | data[at] & 63, at + 1
            role, code = roles[code], np.int64(folded[code])
            if letters and role != _SPELLED:
                found[count] = (stem if letters > 4 and last == ord("s") else word) << 32 | story
                count, word, letters = count + 1, np.int64(0), 0
            if pending and role != _BLANK:  # multiplying spreads the characters over the shards
                found[count] = (pending * 40503 & 0xFFFF) << 48 | (code if role == _UNSPACED else 0) << 32 | story
                count, pending = count + 1, np.int64(0)
            if role == _SPELLED:
                stem, word, letters, last = word, (word + code) * 0x9E3779B1 & 0xFFFFFFFF, letters + 1, code
            elif role == _UNSPACED:
                pending = code
    return found[:count]
