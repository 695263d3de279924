"""Titles, key terms and topics against people's headlines and topics, beside trivial baselines.

    python -m benchmarks.feed [--corpora xwlb cnn] [--limit N]

The dev programs are segmented without their labels, and scored by ../shared/score_feed.py. The baselines get the same
stories: the lead sentence for a title, TF-IDF for terms, and average linkage of the TF-IDF vectors for topics.
"""

import argparse
import importlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from types import ModuleType

# isort: split  (that import comes first, since it pins numpy to one thread)
import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import rjieba
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from benchmarks.corpora import FOLDER, SPLITS, add_corpus_arguments, load, print_heading, print_row, without_labels
from storyseg.feed.linking import vectorise

FIGURES = ("title_f1", "terms_f1", "link_map", "topic_f1")
THRESHOLDS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3)  # the baseline gets whichever suits the programs being scored


def yardstick() -> ModuleType:
    if str(FOLDER.parent) not in sys.path:
        sys.path.append(str(FOLDER.parent))
    return importlib.import_module("score_feed")


def tf_idf(texts: list[str], chinese: bool) -> list[list[dict]]:
    """Every word of each story, heaviest first."""
    split = rjieba.cut if chinese else re.compile(r"\w+").findall
    counts = [Counter(word for word in split(text.lower()) if len(word) > 1 and word.isalpha()) for text in texts]
    rarity = {word: np.log(len(texts) / uses) for word, uses in Counter(w for each in counts for w in each).items()}
    weighed = ([{"term": word, "weight": uses * rarity[word]} for word, uses in each.items()] for each in counts)
    return [sorted(terms, key=lambda term: -term["weight"]) for terms in weighed]


def baseline_figures(programs: list[dict], about: dict, folder: Path, work: Path) -> dict[str, float]:
    stories = pq.read_table(folder / "stories").select(["story_id", "program_id", "story_index", "text"])
    texts, linked = stories["text"].to_pylist(), any(row["topic"] for row in about.values())
    terms = pa.array(tf_idf(texts, programs[0]["language"] == "zh"))
    titles = [re.split(r"[。！？]|[.!?]\s", text, maxsplit=1)[0] for text in texts]
    shutil.copytree(folder / "boundaries", work / "boundaries")
    for table in ("stories", "topics"):
        (work / table).mkdir()
    pq.write_table(stories.append_column("terms", terms).append_column("title", [titles]), work / "stories" / "all")
    if not linked:
        return yardstick().score_feed(programs, about, work)
    vectors, figures = vectorise(terms).matrix(), []
    tree = hierarchy.linkage(squareform((1 - (vectors @ vectors.T).toarray()).clip(0), checks=False), "average")
    for threshold in THRESHOLDS:
        topics = hierarchy.fcluster(tree, 1 - threshold, "distance")
        pq.write_table(pa.table({"story_id": stories["story_id"], "topic_id": topics}), work / "topics" / "all")
        figures.append(yardstick().score_feed(programs, about, work))
    return max(figures, key=lambda each: each["topic_f1"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_corpus_arguments(parser, ["xwlb", "cnn"])
    args = parser.parse_args()
    print_heading("Titles, key terms and topics on dev", "corpus", "figure", "storyseg", "baseline")
    for corpus in args.corpora:
        programs = load(SPLITS[corpus][1], args.limit)
        records, about = (
            msgspec.to_builtins(programs),
            yardstick().read_about(FOLDER / "about" / f"{corpus}-dev.tsv.gz"),
        )
        with tempfile.TemporaryDirectory() as name:
            shard, out = Path(name, "dev.jsonl"), Path(name, "out")
            shard.write_bytes(msgspec.json.Encoder().encode_lines(map(without_labels, programs)))
            for command in (("segment", shard, "--output", out, "--workers", "1"), ("topics", out)):
                subprocess.run([sys.executable, "-m", "storyseg", *command], check=True, capture_output=True)
            ours = yardstick().score_feed(records, about, out)
            baseline = baseline_figures(records, about, out, Path(name, "baseline"))
        for figure in filter(ours.__contains__, FIGURES):
            print_row(f"`{corpus}`", figure, f"{ours[figure]:.3f}", f"{baseline[figure]:.3f}")


if __name__ == "__main__":
    main()
