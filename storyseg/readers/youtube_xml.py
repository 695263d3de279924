"""YouTube's XML captions: <text start dur> in seconds, or <p t d> in milliseconds."""

from collections.abc import Iterator

from storyseg.program import Program
from storyseg.readers import xml_tree
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.marks import tidy
from storyseg.readers.source_file import SourceFile
from storyseg.readers.times import parse_seconds


def read(text: str, file: SourceFile) -> Iterator[Program]:
    captions = []
    for element in xml_tree.parse(text).iter():
        if element.tag in ("text", "p") and (words := tidy("".join(element.itertext()))):
            names, per_second = (("t", "d"), 1000) if "t" in element.attrib else (("start", "dur"), 1)
            start, length = ((parse_seconds(element.get(name)) or 0) / per_second for name in names)
            captions.append(Caption(words, start, round(start + length, 3) if length else None))
    yield file.program(to_utterances(captions))
