"""Time `storyseg topics` on a synthetic archive, and then on one more night.

    python -m benchmarks.topics [--stories 1000000] [--per-day 1000] [--work FOLDER]

An event gets eight stories on average within ten days. A story has 10 of its event's 15 terms and 20 from a Zipf
distribution that all share. A million stories take about 1 GB in the work folder.
"""

import argparse
import tempfile
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.downstream import COMMAND, measure
from storyseg.output.layout import MANIFEST, Manifest, table_file
from storyseg.results import Results

PART_STORIES = 10_000
VOCABULARY = 200_000


def synthetic_stories(first: int, count: int, per_day: int) -> pa.Table:
    """The columns that `topics` reads."""
    generator, numbers = np.random.default_rng(first), np.arange(first, first + count)
    events = (numbers + generator.integers(10 * per_day, size=count)) // 8
    own = events[:, None] * 15 + generator.random((count, 15)).argsort(axis=1)[:, :10]
    shared = np.exp(generator.uniform(np.log(30), np.log(VOCABULARY), (count, 20))).astype(int)
    words = np.hstack((own * 7919 % VOCABULARY, shared)).ravel()
    weights = np.tile(np.linspace(0.3, 0.05, 30), count)
    terms = pa.StructArray.from_arrays([pa.array(words).cast(pa.string()), weights], ["term", "weight"])
    columns = {
        "story_id": [f"{number:024x}" for number in numbers.tolist()],
        "program_id": pa.array(numbers // 20).cast(pa.string()),
        "story_index": (numbers % 20).astype(np.int32),
        "aired_at": (np.datetime64("2020-01-01") + numbers // per_day).astype(str),
        "kind": ["story"] * count,
        "terms": pa.ListArray.from_arrays(np.arange(0, 30 * count + 1, 30, np.int32), terms),
    }
    return pa.table(columns)


def add_run(folder: Path, manifest: Manifest, first: int, end: int, per_day: int) -> None:
    manifest.runs += 1
    manifest.run_id = f"{manifest.runs:06}-20270101T000000Z"
    added = []
    for start in range(first, end, PART_STORIES):
        stories = synthetic_stories(start, min(PART_STORIES, end - start), per_day)
        manifest.tables["stories"].append(table_file("stories", len(manifest.tables["stories"])))
        pq.write_table(stories, folder / manifest.tables["stories"][-1])
        added += stories["story_id"].chunks
    manifest.tables["changes"].append(table_file("changes", manifest.run_id))
    changes = pa.table({"story_id": pa.chunked_array(added), "change": pa.repeat("added", end - first)})
    pq.write_table(changes, folder / manifest.tables["changes"][-1])
    (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stories", type=int, default=1_000_000)
    parser.add_argument("--per-day", type=int, default=1000)
    parser.add_argument("--work", help="where the temporary folder is made")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.work) as name:
        folder, manifest = Path(name), Manifest(tables={"stories": [], "changes": []})
        for table in manifest.tables:
            (folder / table).mkdir()
        print("| storyseg topics | seconds | CPU seconds | peak MB |\n|---|---|---|---|")
        add_run(folder, manifest, 0, args.stories, args.per_day)
        measure(f"{args.stories:,} stories at once", COMMAND, "topics", folder)
        before = Results(folder).dataset("topics").to_table(["story_id", "topic_id"])
        add_run(folder, manifest, args.stories, args.stories + args.per_day, args.per_day)
        measure(f"a night of {args.per_day:,} more", COMMAND, "topics", folder)
        measure("nothing new", COMMAND, "topics", folder)
        after = Results(folder).dataset("topics").to_table(["story_id", "topic_id"])
        kept = len(before.join(after, ["story_id", "topic_id"], join_type="inner")) / len(before)
        print(f"\n{len(after):,} stories in {len(pc.unique(after['topic_id'])):,} topics; {kept:.1%} kept their topic")


if __name__ == "__main__":
    main()
