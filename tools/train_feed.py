"""Train the weights behind titles and key terms on the train splits in ../shared: python -m tools.train_feed"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpora import FOLDER, load, without_labels  # isort: skip  (first, since it pins numpy to one thread)

import numpy as np
from scipy.special import expit

import storyseg
from benchmarks.feed import yardstick
from storyseg.analysis.document import Document, analyse
from storyseg.arrays import Floats, Ints
from storyseg.feed import salience, titles
from storyseg.feed.naming import StoryWords, story_words
from storyseg.feed.salience import ANY, ENGLISH, MANDARIN, USAGE_SCALE, USAGE_SLOTS, Weights, predict, usage_slot
from storyseg.feed.words import find_words
from storyseg.fitting.background import Background
from storyseg.settings import Settings

SHIPPED = Path(__file__).resolve().parents[1] / "storyseg" / "feed" / "weights.npz"
# Whose usage of words is counted. A word is kept only if two broadcasters use it.
BROADCASTERS = {
    ENGLISH: ["bbc/unlabelled-0*", "shows/cnn-2008*", "shows/captions-20*", "shows/captions-fox*", "shows/syntax*"],
    MANDARIN: ["xwlb/train-2022*", "cankao/train*", "shows/ntd-[jr]*", "shows/pod-s*"],
}
# Programs whose stories people have named, and the table of those names.
NAMED = {
    ENGLISH: {"cnn/train*": "cnn-train", "shows/cnn-2008*": "cnn-2008-shows"},
    MANDARIN: {"xwlb/train-2023*": "xwlb-train-2023"},
}
PASSAGE_WORDS = 200
HIDDEN = 15
STEPS, BATCH, RATE = 10_000, 512, 0.01
DECAY = {ANY: 0.03, ENGLISH: 0.1, MANDARIN: 0.01}
HEADLINE_PRIOR = 5.0  # expected uses in headlines, before a word's own odds count


class Lesson(NamedTuple):
    document: Document
    edges: Ints
    background: Background
    headlines: list[str | None]  # of each story that was found


def count_usage(limit: int | None) -> dict[int, tuple[float, float]]:
    """Each word's rarity among passages, and how often a passage that has it has it again. The commonest come last."""
    usage = {}
    for patterns in BROADCASTERS.values():
        shares, passages_with, repeats, users = Counter[int](), Counter[int](), Counter[int](), Counter[int]()
        for pattern in patterns:
            own, passages = Counter[int](), 0
            for program in load(pattern, limit or 200):
                forms = find_words(analyse(program, Settings())).forms[:-1].tolist()
                for start in range(0, len(forms), PASSAGE_WORDS):
                    counts = Counter(forms[start : start + PASSAGE_WORDS])
                    own.update(counts.keys())
                    repeats.update(form for form, count in counts.items() if count > 1)
                    passages += 1
            passages_with += own
            users.update(own.keys())
            shares.update({form: count / passages / len(patterns) for form, count in own.items()})
        for form, share in shares.items():
            if users[form] > 1 and passages_with[form] > 3:
                figures = (-np.log(share + 2e-4), 8 * (repeats[form] + 1) / (passages_with[form] + 5))
                usage[form] = min(figures, usage.get(form, figures))
    return dict(sorted(usage.items(), key=lambda item: -item[1][0]))


def usage_table(usage: dict[int, tuple[float, float]], odds: dict[int, float]) -> Ints:
    """Headline odds are stored 4 higher, to fit a byte."""
    table = np.zeros((USAGE_SLOTS + 1, 4), np.uint8)
    for form, figures in [*usage.items(), (None, (-np.log(2e-4), 2.0))]:
        slot, check = (USAGE_SLOTS, 0) if form is None else usage_slot(form)
        table[slot] = (
            check,
            *(min(255, max(0, round(USAGE_SCALE * each))) for each in (*figures, odds.get(form, 0) + 4)),
        )
    return table


def lessons_of(pattern: str, about: str, limit: int | None) -> list[Lesson]:
    """Stories are cut as a user's would be. A program is weighed against its show, itself or nothing."""
    programs, named = load(pattern, limit), yardstick().read_about(FOLDER / "about" / f"{about}.tsv.gz")
    found = defaultdict(list)
    for story in storyseg.segment([without_labels(program) for program in programs]):
        found[story.program_id].append((story.utterance_index, story.char_offset))
    documents, show, lessons = [analyse(program, Settings()) for program in programs], Background(), []
    for number, (program, document) in enumerate(zip(programs, documents, strict=True)):
        show.add(document)
        own = Background()
        own.add(document)
        lines = document.transcript.utterance_offsets
        cuts = [lines[index] + offset for index, offset in found[program.program_id]]
        edges = np.append(document.offsets.searchsorted(cuts), document.size)
        offsets, true = document.offsets[edges], [*(program.story_starts or []), len(lines) - 1]
        shared = np.minimum(offsets[1:, None], lines[true[1:]]) - np.maximum(offsets[:-1, None], lines[true[:-1]])
        rows = [named.get((program.program_id, true[index])) for index in shared.argmax(axis=1)]
        background = (show, show, own, Background())[number % 4]
        lessons.append(Lesson(document, edges, background, [row and row["headline"] for row in rows]))
    return lessons


def word_examples(lessons: list[Lesson], read: list[StoryWords]) -> tuple[Floats, Floats, Ints]:
    """The evidence on each word of a named story, the share of the word that its headline holds, and its form."""
    tokens, evidence, targets, forms = yardstick().tokens, [], [], []
    for lesson, (words, _, vocabulary, _, _) in zip(lessons, read, strict=True):
        text = lesson.document.transcript.text
        for story, headline in enumerate(lesson.headlines):
            if headline:
                own, wanted = slice(*vocabulary.bounds[story : story + 2]), tokens(headline) | set(headline)
                firsts = vocabulary.firsts[own]
                parts = [tokens(text[a:b]) for a, b in zip(words.starts[firsts], words.ends[firsts], strict=True)]
                targets += [len(part & wanted) / max(1, len(part)) for part in parts]
                evidence.append(vocabulary.evidence[own])
                forms.append(words.forms[firsts])
    return np.concatenate(evidence), np.array(targets, np.float32), np.concatenate(forms)


def train_network(evidence: Floats, targets: Floats, decay: float, steps: int) -> Floats:
    """One hidden layer, by AdamW on standardised evidence. The standardising is then folded into the layer."""
    generator, mean, spread = np.random.default_rng(0), evidence.mean(axis=0), evidence.std(axis=0)
    scale = np.where(spread > 1e-3, 1 / np.maximum(spread, 1e-3), 0).astype(np.float32)
    inputs = np.column_stack(((evidence - mean) * scale, np.ones(len(evidence), np.float32)))
    layers = [generator.normal(0, 0.2, (HIDDEN, inputs.shape[1])), np.append(generator.normal(0, 0.1, HIDDEN), -3)]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, steps + 1):
        rows = generator.integers(len(inputs), size=BATCH)
        state = np.column_stack((np.maximum(inputs[rows] @ layers[0].T, 0), np.ones(BATCH)))
        errors = (expit(state @ layers[1]) - targets[rows]) / BATCH
        slopes = (np.outer(errors, layers[1][:-1]) * (state[:, :-1] > 0)).T @ inputs[rows], errors @ state
        for layer, slope, average, square in zip(layers, slopes, means, squares, strict=True):
            average += 0.1 * (slope - average)
            square += 0.01 * (slope**2 - square)
            direction = average / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
            layer -= RATE * (1 - step / steps) * (direction + decay * layer)
    hidden = layers[0][:, :-1] * scale
    units = np.column_stack((hidden, layers[0][:, -1] - hidden @ mean, layers[1][:-1]))
    constant = [*np.zeros(len(mean)), 1, layers[1][-1]]  # a unit that is always 1 carries the output's bias
    return np.ascontiguousarray(np.vstack((units, constant)).T, np.float32)


def headline_odds(forms: Ints, targets: Floats, expected: Floats) -> dict[int, float]:
    """How much more often than the rest of its evidence suggests each word is in a headline, as a logarithm."""
    kinds, places = np.unique(forms, return_inverse=True)
    ratios = (np.bincount(places, targets) + HEADLINE_PRIOR) / (np.bincount(places, expected) + HEADLINE_PRIOR)
    return dict(zip(kinds.tolist(), np.log(ratios).tolist(), strict=True))


def span_examples(lessons: list[Lesson], read: list[StoryWords], layer: Floats) -> tuple[Floats, Floats]:
    """The evidence on each candidate title of a named story, and how near its overlap comes to the best one's."""
    score, evidence, targets = yardstick(), [], []
    for lesson, (words, stories, vocabulary, networks, lengths) in zip(lessons, read, strict=True):
        transcript = lesson.document.transcript
        chances = predict(layer[None], 0 * networks, vocabulary.bounds, vocabulary.evidence)
        spans = titles.list_spans(transcript.codes, words, stories, vocabulary, chances, networks, lengths)
        for story, headline in enumerate(lesson.headlines):
            if headline:
                own, wanted = slice(*spans.bounds[story : story + 2]), score.tokens(headline)
                places = zip(words.starts[spans.firsts[own]], words.ends[spans.lasts[own]], strict=True)
                overlaps = np.array([score.overlap(score.tokens(transcript.text[a:b]), wanted) for a, b in places])
                targets += ((overlaps / (overlaps.max(initial=0) + 0.1)) ** 2).tolist()
                evidence.append(spans.evidence[own])
    return np.concatenate(evidence), np.array(targets, np.float32)


def train(usage: dict[int, tuple[float, float]], lessons: dict[int, list[Lesson]], steps: int) -> Weights:
    table = usage_table(usage, {})
    read = {key: [story_words(*lesson[:3], table) for lesson in lessons[key]] for key in lessons}
    examples = {key: word_examples(lessons[key], read[key]) for key in lessons}

    # English has too few headlines, all of one fortnight, to learn from them which words editors like.
    evidence, targets, forms = examples[MANDARIN]
    layer = train_network(evidence, targets, DECAY[MANDARIN], steps)
    expected = predict(layer[None], np.zeros(1, int), np.array([0, len(targets)]), evidence)
    folds = np.arange(len(forms)) * 5 // len(forms)
    for fold in range(5):  # the network must see odds that were learned from other months
        odds = headline_odds(forms[folds != fold], targets[folds != fold], expected[folds != fold])
        own = [odds.get(form, 0) * (form in usage) for form in forms[folds == fold].tolist()]
        evidence[folds == fold, salience.HEADLINE_ODDS] += own
    table = usage_table(usage, headline_odds(forms, targets, expected))

    evidence, targets, _ = examples[ENGLISH]
    examples[ANY] = evidence * (np.arange(salience.WIDTH) < salience.LEXICON_FREE), targets, forms
    lessons, read = lessons | {ANY: lessons[ENGLISH]}, read | {ANY: read[ENGLISH]}
    read[MANDARIN] = [story_words(*lesson[:3], table) for lesson in lessons[MANDARIN]]
    words = [train_network(*examples[key][:2], DECAY[key], steps) for key in sorted(lessons)]
    spans = (span_examples(lessons[key], read[key], words[key]) for key in sorted(lessons))
    return Weights(
        table,
        np.array(words),
        np.array([train_network(*each, DECAY[key], steps) for key, each in enumerate(spans)]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--limit", type=int, metavar="N", help="use at most N programs of each corpus")
    parser.add_argument("--steps", type=int, default=STEPS)
    args = parser.parse_args()
    lessons = {
        key: [lesson for pattern, about in corpora.items() for lesson in lessons_of(pattern, about, args.limit)]
        for key, corpora in NAMED.items()
    }
    np.savez_compressed(args.output, **train(count_usage(args.limit), lessons, args.steps)._asdict())


if __name__ == "__main__":
    main()
