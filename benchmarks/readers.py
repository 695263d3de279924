"""Time the reading of each format, from bytes in memory to programs.

usage: python benchmarks/readers.py [--seconds CPU_SECONDS_A_CELL]

The text is generated: a one-minute clip, a half-hour program and a 24-hour recording, at four seconds an utterance.
"""

import argparse
import csv
import gzip
import io
import json
import random
import time
from collections.abc import Callable

import pyarrow as pa
import pyarrow.parquet as pq

from storyseg.program import Program
from storyseg.readers import ReadOptions, read

Rows = list[tuple[float, float, str]]

SIZES = {"1 min": 15, "30 min": 450, "24 h": 21_600}
WORDS = "港口 大桥 今天 恢复 通车 维修 工程 历时 全市 夜间 大雨 记者 报道 市民 表示 欢迎".split()  # noqa: SIM905


def speech(utterances: int) -> Rows:
    chance = random.Random(0)
    return [(4.0 * n, 4.0 * n + 3.2, "".join(chance.choices(WORDS, k=8))) for n in range(utterances)]


def words(rows: Rows) -> Rows:
    return [
        (round(start + 0.4 * n, 1), round(start + 0.4 * n + 0.4, 1), text[2 * n : 2 * n + 2])
        for start, _, text in rows
        for n in range(8)
    ]


def clock(seconds: float, mark: str = ":") -> str:
    return f"{int(seconds // 3600):02}{mark}{int(seconds % 3600 // 60):02}{mark}{seconds % 60:06.3f}"


def segments(rows: Rows, scale: int = 1) -> list[dict[str, object]]:
    return [{"start": start * scale, "end": end * scale, "text": text} for start, end, text in rows]


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()


def srt(rows: Rows) -> str:
    return "".join(f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(rows, 1))


def rolling_vtt(rows: Rows) -> bytes:
    rolling = [(a, b, f"{rows[n - 1][2] if n else ' '}\n<c>{text}</c>") for n, (a, b, text) in enumerate(rows)]
    return f"WEBVTT\n\n{srt(rolling)}".encode()


def ttml(rows: Rows) -> bytes:
    paragraphs = "".join(f'<p begin="{clock(a)}" end="{clock(b)}">{text}</p>\n' for a, b, text in rows)
    return f"<tt><body><div>{paragraphs}</div></body></tt>".encode()


def newsscape(rows: Rows) -> bytes:
    lines = "".join(f"20240105{clock(a, '')}|20240105{clock(b, '')}|CC1|{text}\n" for a, b, text in rows)
    return f"TOP|20240105000000|example\n{lines}".encode()


def google(rows: Rows) -> bytes:
    results = []
    for row in rows:
        listed = [{"startTime": f"{a}s", "endTime": f"{b}s", "word": word} for a, b, word in words([row])]
        results.append({"alternatives": [{"transcript": row[2], "words": listed}]})
    return as_json({"results": results})


def aws(rows: Rows) -> bytes:
    items = [{"start_time": str(a), "end_time": str(b), "alternatives": [{"content": w}]} for a, b, w in words(rows)]
    return as_json({"results": {"items": items}})


def tdt(rows: Rows) -> bytes:
    tokens = "".join(f"<W recid={n} Bsec={a} Dur=0.4> {word}\n" for n, (a, _, word) in enumerate(words(rows), 1))
    return f"<DOCSET fileid=example>\n{tokens}</DOCSET>\n".encode()


def table(rows: Rows) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([("start", "end", "text"), *rows])
    return text.getvalue().encode()


def parquet(rows: Rows) -> bytes:
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(segments(rows)), sink)
    return sink.getvalue()


FORMATS: dict[str, Callable[[Rows], bytes]] = {
    "records.jsonl.gz": lambda rows: gzip.compress(as_json({"program_id": "a", "utterances": segments(rows)})),
    "utf-8.srt": lambda rows: srt(rows).encode(),
    "gb18030.srt": lambda rows: srt(rows).encode("gb18030"),
    "rolling.vtt": rolling_vtt,
    "captions.ttml": ttml,
    "newsscape.txt": newsscape,
    "whisper.json": lambda rows: as_json({"segments": segments(rows)}),
    "funasr.json": lambda rows: as_json([{"key": "a", "sentence_info": segments(rows, 1000)}]),
    "google.json": google,
    "aws.json": aws,
    "words.ctm": lambda rows: "".join(f"a 1 {a} 0.4 {word}\n" for a, _, word in words(rows)).encode(),
    "segments.stm": lambda rows: "".join(f"a 1 anchor {a} {b} {text}\n" for a, b, text in rows).encode(),
    "tdt.asr": tdt,
    "table.csv": table,
    "table.parquet": parquet,
    "plain.txt": lambda rows: "\n".join(text for _, _, text in rows).encode(),
}


def milliseconds_a_file(name: str, rows: Rows, seconds: float) -> float:
    data, options = FORMATS[name](rows), ReadOptions()
    (program,) = read(io.BytesIO(data), name, options)  # also pays for the imports
    if not isinstance(program, Program) or [each.text for each in program.utterances] != [row[2] for row in rows]:
        raise SystemExit(f"{name} was misread")
    files, began = 0, time.process_time()
    while not files or time.process_time() - began < seconds:
        list(read(io.BytesIO(data), name, options))
        files += 1
    return 1000 * (time.process_time() - began) / files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.3, help="CPU time to spend on each figure")
    seconds = parser.parse_args().seconds
    inputs = [speech(utterances) for utterances in SIZES.values()]
    print("CPU milliseconds a file\n")
    print(f"| file | {' | '.join(SIZES)} |\n|---|{'--:|' * len(SIZES)}")
    for name in FORMATS:
        figures = (f"{milliseconds_a_file(name, rows, seconds):.2f}" for rows in inputs)
        print(f"| `{name}` | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
