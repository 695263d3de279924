"""How many corrected story starts are found again after a transcript changes.

    python benchmarks/report_corrections.py [--programs N]

The true starts of real programs are taken as a correction, and placed on a changed transcript whose starts are known.
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate, islice, pairwise
from pathlib import Path

from storyseg.corrections import Correction, Start, place, words_around
from storyseg.program import Program, Utterance
from storyseg.readers import read_paths

CORPORA = Path(__file__).resolve().parents[2] / "shared" / "corpora"
type Stories = list[list[str]]


def stories_of(program: Program) -> Stories:
    texts = [utterance.text for utterance in program.utterances]
    return [texts[first:end] for first, end in pairwise([*sorted({0, *program.story_starts}), len(texts)])]


def program_of(stories: Stories) -> Program:
    starts = [0, *accumulate(map(len, stories[:-1]))]
    return Program("p", [Utterance(text) for story in stories for text in story], story_starts=starts)


def misheard(stories: Stories, chance: random.Random) -> Stories:
    """No punctuation, and 15% of the words replaced by others."""
    words = [[re.findall(r"[\w']+", text) for text in story] for story in stories]
    pool = [word for story in words for line in story for word in line]
    return [
        [" ".join(chance.choice(pool) if chance.random() < 0.15 else word for word in line) for line in story]
        for story in words
    ]


def thinned(stories: Stories, chance: random.Random) -> Stories:
    """A tenth of the utterances are removed, and a tenth of the stories. A removed story is left empty."""
    return [
        [] if number and chance.random() < 0.1 else [text for text in story if chance.random() > 0.1] or story
        for number, story in enumerate(stories)
    ]


def measure(name: str, pairs: Iterator[tuple[Stories, Stories]]) -> None:
    counts, seconds = Counter(), []
    for before, after in pairs:
        old, new = program_of(before), program_of([story for story in after if story])
        words = words_around(old, [(index, 0) for index in old.story_starts])
        starts = [Start(at, 0, None, str(n), *words[n]) for n, at in enumerate(old.story_starts)]
        began = time.process_time()
        placed = place(Correction(starts), new)
        seconds.append(time.process_time() - began)
        firsts = [0, *accumulate(len(each.text) + 1 for each in new.utterances)]
        offsets = placed.program.story_offsets or [0] * len(placed.titles)
        found = {
            int(title): firsts[index] + offset
            for title, index, offset in zip(placed.titles, placed.program.story_starts, offsets, strict=True)
        }
        true = dict(zip((n for n, story in enumerate(after) if story), new.story_starts, strict=True))
        for number in range(1, len(before)):
            if number not in true:
                counts["wrong" if number in found else "gone"] += 1
            elif number not in found:
                counts["lost"] += 1
            else:
                away = abs(found[number] - firsts[true[number]])
                counts["exact" if not away else "near" if away <= 40 else "wrong"] += 1
    cells = " | ".join(f"{counts[key]:,}" for key in ("exact", "near", "gone", "lost", "wrong"))
    print(f"| {name} | {counts.total():,} | {cells} | {1000 * sorted(seconds)[len(seconds) // 2]:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=int, default=200, help="at most this many of each corpus")
    limit = parser.parse_args().programs
    if not CORPORA.is_dir():
        parser.error(f"the corpora are not in {CORPORA}")

    def read(corpus: str) -> dict[str, Stories]:
        programs = islice(read_paths([CORPORA / corpus / "dev.jsonl.gz"]), limit)
        return {program.aired_at: stories_of(program) for program in programs}

    def changed(programs: dict[str, Stories], change: Callable) -> Iterator[tuple[Stories, Stories]]:
        return ((stories, change(stories, random.Random(name))) for name, stories in programs.items())

    xwlb, noisy, cnn = map(read, ("xwlb", "xwlb-noisy", "cnn"))
    print(
        "| change | starts | exact | within 40 characters | gone, and reported | there, but reported | wrong | CPU ms |"
    )
    print("|---" * 8 + "|")
    alike = [day for day in xwlb if len(xwlb[day]) == len(noisy.get(day, ()))]
    measure("`xwlb` to `xwlb-noisy`", ((xwlb[day], noisy[day]) for day in alike))
    measure("`cnn`, misheard", changed(cnn, misheard))
    measure("`xwlb`, thinned", changed(xwlb, thinned))
    measure("`cnn`, thinned", changed(cnn, thinned))


if __name__ == "__main__":
    main()
