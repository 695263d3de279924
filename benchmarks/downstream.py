"""Time `report` and `export` on a large output folder, and the Python functions.

    python benchmarks/downstream.py [--programs 100000] [--work FOLDER]

Real half-hour programs, half of them Mandarin without times and half English with times, are segmented once. Their
table files are then copied under new ids. 100,000 programs take about 7 GB in the work folder, exports included.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from storyseg.output.layout import MANIFEST, PROGRAM_TABLES, table_file
from storyseg.results import Results

CORPORA = Path(__file__).resolve().parents[2] / "shared" / "corpora"
COMMAND = Path(sys.executable).parent / "storyseg"
PROGRAMS_IN_A_PART = 500


def sample(path: Path, count: int) -> list[dict]:
    records = []
    for corpus in ("xwlb", "bbc"):
        lines = (line for file in sorted((CORPORA / corpus).glob("*.gz")) for line in gzip.open(file))  # noqa: SIM115
        records += map(json.loads, islice(lines, count // 2))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return records


def enlarge(folder: Path, parts: int) -> None:
    results = Results(folder)
    manifest = Results(folder).manifest
    for name in PROGRAM_TABLES:
        table = results.dataset(name).to_table()
        group = max(group.num_rows for file in results.dataset(name).get_fragments() for group in file.row_groups)
        for file in manifest.tables[name]:
            (folder / file).unlink()
        manifest.tables[name] = [table_file(name, part) for part in range(parts)]
        for part, file in enumerate(manifest.tables[name]):
            columns = {"program_id": pc.binary_join_element_wise(table["program_id"], str(part), "-")}
            if name == "programs":  # so that the least confident programs lie in many files
                columns["confidence"] = pc.random(len(table), initializer=part)
            copy = pa.table({column: columns.get(column, table[column]) for column in table.column_names})
            pq.write_table(copy, folder / file, row_group_size=group, use_dictionary=False)
    (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest))


def measure(name: str, *command: object) -> None:
    """Through a small launcher, since a child's peak memory starts at that of its parent."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "use = resource.getrusage(resource.RUSAGE_CHILDREN); print(use.ru_utime + use.ru_stime, use.ru_maxrss)"
    )
    began = time.perf_counter()
    cpu, peak = map(float, subprocess.check_output([sys.executable, "-c", launcher, *map(str, command)]).split())
    print(f"| {name} | {time.perf_counter() - began:.1f} | {cpu:.1f} | {peak / 1024:.0f} |", flush=True)


def time_calls(records: list[dict], folder: Path) -> None:
    import storyseg

    model = storyseg.load_model(folder)
    calls = {
        "with a model, a program a call": lambda record: storyseg.segment(record, model=model),
        "without a model, a program a call": lambda record: storyseg.segment(record, method=model.settings.method),
    }
    print("\n| storyseg.segment | CPU ms a program |\n|---|---|")
    for name, call in calls.items():
        call(records[0]), call(records[-1])  # loads both languages
        began = time.process_time()
        for record in records:
            call(record)
        print(f"| {name} | {(time.process_time() - began) * 1000 / len(records):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=int, default=100_000)
    parser.add_argument("--method", default="fused")
    parser.add_argument("--work", help="where the temporary folder is made")
    args = parser.parse_args()
    if not CORPORA.is_dir():
        parser.error(f"the corpora are not in {CORPORA}")
    with tempfile.TemporaryDirectory(dir=args.work) as name:
        work, out = Path(name), Path(name, "out")
        records = sample(work / "sample.jsonl", min(args.programs, PROGRAMS_IN_A_PART))
        segment = [COMMAND, "segment", work / "sample.jsonl", "--output", out, "--method", args.method]
        subprocess.run(segment, check=True, capture_output=True)
        enlarge(out, max(1, args.programs // PROGRAMS_IN_A_PART))
        programs, stories = (Results(out).dataset(table).count_rows() for table in ("programs", "stories"))
        print(f"| {programs:,} programs, {stories:,} stories | seconds | CPU seconds | peak MB |\n|---|---|---|---|")
        measure("report", COMMAND, "report", out, "--output", work / "site")
        measure("report --limit 10", COMMAND, "report", out, "--output", work / "site", "--limit", 10)
        for kind in ("jsonl", "chapters", "edl", "markers"):
            measure(f"export --format {kind}", COMMAND, "export", out, "--format", kind, "--output", work / "export")
        measure("import storyseg", sys.executable, "-c", "import storyseg")
        first_call = f"import storyseg; storyseg.segment('Good evening.', model={str(out)!r})"
        measure("a first storyseg.segment", sys.executable, "-c", first_call)
        time_calls(records, out)


if __name__ == "__main__":
    main()
