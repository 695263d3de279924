"""Real texts in other languages, joined into programs: python -m benchmarks.joined_texts NLTK_DATA HKCANCOR

No labelled broadcasts in these languages were at hand. A join between two texts is a plainer boundary than a broadcast
has, so the figures show that a language works, not how well its news is cut. The shipped weights saw none of this text.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, batched
from pathlib import Path

from benchmarks import corpora, left_out  # isort: skip  (first, since it pins numpy to one thread)

import numpy as np

from storyseg.analysis.document import analyse
from storyseg.program import Program, Utterance
from storyseg.settings import Settings

STORIES, PROGRAMS = 10, 30  # in a program, and at most in an archive
EXCERPT_TURNS = 30

type Text = list[str]  # its sentences


def spanish(corpus: Path) -> Iterator[Text]:
    """News agency reports, from CESS-ESP's trees. A long report is stored in several files."""
    reports = defaultdict(list)
    for path in sorted(corpus.glob("[0-9]*.tbf")):
        for tree in re.split(r"^\(", path.read_text("latin-1"), flags=re.MULTILINE)[1:]:
            words = " ".join(re.findall(r"\([^\s()]+ ([^\s()]+) [^\s()]+\)", tree))
            sentence = re.sub(r" (?=[,.;:?])|-Fp[at]- ?|\*0\* ", "", words).replace("_", " ")
            reports[tuple(path.stem.split("_")[:2])].append(sentence)
    yield from reports.values()


def japanese(corpus: Path) -> Iterator[Text]:
    """Blog posts on four subjects, without their titles."""
    posts = defaultdict(list)
    for path in sorted(corpus.glob("corpus2/*.tsv")):
        for line in path.read_text("euc-jp", "replace").splitlines():
            name, sentence, *_ = line.split("\t")
            posts[name.partition("-")[0]].append(sentence)
    yield from (sentences[1:] for sentences in posts.values())


def cantonese(corpus: Path) -> Iterator[Text]:
    """The opening turns of each of HKCanCor's conversations and radio shows."""
    for path in sorted(corpus.glob("*.cha")):
        turns = re.findall(r"^\*\w+:\t(.*(?:\n\t.*)*)", path.read_text("utf-8"), flags=re.MULTILINE)
        yield ["".join(turn.split()).translate(str.maketrans(",.?", "，。？")) for turn in turns[:EXCERPT_TURNS]]


def english(corpus: Path) -> Iterator[Text]:
    """For comparison: ABC's rural radio news, without the headlines."""
    for report in (corpus / "rural.txt").read_text("latin-1").split("\n\n"):
        yield report.strip().splitlines()[1:]


def join(texts: list[Text]) -> list[Program]:
    """In a shuffled order, and with no language stated."""
    texts = [texts[index] for index in np.random.default_rng(0).permutation(len(texts)) if texts[index]]
    return [
        Program(
            str(number),
            [Utterance(sentence) for story in stories for sentence in story],
            story_starts=[0, *accumulate(map(len, stories[:-1]))],
        )
        for number, stories in enumerate(batched(texts[: STORIES * PROGRAMS], STORIES, strict=False))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nltk_data", type=Path, help="with the corpora cess_esp, knbc and abc unpacked")
    parser.add_argument("hkcancor", type=Path, help="a folder of its .cha files, as in the package pycantonese")
    args = parser.parse_args()
    corpora.print_heading("Joined texts", "text", "programs", "language found", "as an archive", "one at a time")
    for read, folder in (
        (spanish, args.nltk_data / "corpora" / "cess_esp"),
        (japanese, args.nltk_data / "corpora" / "knbc"),
        (cantonese, args.hkcancor),
        (english, args.nltk_data / "corpora" / "abc"),
    ):
        programs = join(list(read(folder)))
        languages = {
            stretch.language for each in programs for stretch in analyse(each, Settings()).transcript.stretches
        }
        alone = {name: cuts for each in programs for name, cuts in corpora.segment_unlabelled([each]).items()}
        cells = (left_out.figures(programs, found) for found in (corpora.segment_unlabelled(programs), alone))
        corpora.print_row(read.__name__.title(), len(programs), " ".join(sorted(languages)), *map(left_out.cell, cells))


if __name__ == "__main__":
    main()
