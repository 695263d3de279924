"""What a user could write instead of running storyseg, as a whole command from shards to Parquet.

python benchmarks/script.py PEER SHARDS OUTPUT

PEER is one of `peers.PEERS`, or `floor`, which only reads, tokenises and writes.
"""

import gzip
import itertools
import sys
from pathlib import Path

import msgspec
import peers
import pyarrow as pa
import pyarrow.parquet as pq

from storyseg.program import Program

SEARCH = (1, 1.3)  # no window, and a penalty near the best, which decides how much of its search ruptures skips


def starts_of(name: str, program: Program) -> list[int]:
    if name != "floor":
        return [start for start, _ in peers.run(peers.PEERS[name], program, [SEARCH])[0]]
    text = " ".join(utterance.text for utterance in program.utterances)
    (peers.word_cutter("rjieba") if program.language == "zh" else str.split)(text)
    return []


def main(name: str, shards: str, output: str) -> None:
    Path(output).mkdir()
    decode = msgspec.json.Decoder(Program).decode
    for shard in sorted(Path(shards).iterdir()):
        rows = []
        with gzip.open(shard) as lines:
            for program in map(decode, lines):
                texts = [utterance.text for utterance in program.utterances]
                edges = itertools.pairwise([0, *starts_of(name, program), len(texts)])
                rows += [(program.program_id, start, " ".join(texts[start:end])) for start, end in edges]
        table = pa.table(list(zip(*rows, strict=True)), ["program_id", "utterance_index", "text"])
        pq.write_table(table, Path(output, f"{shard.name}.parquet"))


if __name__ == "__main__":
    main(*sys.argv[1:])
