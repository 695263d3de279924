"""Time the reading of each format, from bytes in memory to programs.

usage: python benchmarks/readers.py [--seconds CPU_SECONDS_A_CELL]

The text is generated: a one-minute clip, a half-hour program and a twelve-hour recording, at four seconds an utterance.
"""

import argparse
import csv
import gzip
import io
import json
import random
import struct
import time
from collections.abc import Callable, Iterable
from compression import zstd
from typing import Any

import docx
import pyarrow as pa
import pyarrow.parquet as pq

from storyseg.program import Program
from storyseg.readers import ReadOptions, read

type Rows = list[tuple[float, float, str]]

SIZES = {"1 min": 15, "30 min": 450, "12 h": 10_800}
MANDARIN = "港口 大桥 今天 恢复 通车 维修 工程 历时 全市 夜间 大雨 记者 报道 市民 表示 欢迎".split()  # noqa: SIM905
ENGLISH = "the port has a new bridge and rain is due in town".split()  # noqa: SIM905
IN_ENGLISH = ("captions.scc", "captions.stl")  # they have no Chinese characters


def speech(utterances: int, english: bool = False) -> Rows:
    chance = random.Random(0)
    texts = (
        " ".join(chance.choices(ENGLISH, k=8)) if english else "".join(chance.choices(MANDARIN, k=8))
        for _ in range(utterances)
    )
    return [(4.0 * n + 2, 4.0 * n + 5.2, text) for n, text in enumerate(texts)]


def words(rows: Rows) -> Rows:
    spoken = []
    for start, end, text in rows:
        pieces = text.split() if text.isascii() else [text[n : n + 2] for n in range(0, len(text), 2)]
        edges = [round(start + (end - start) * n / len(pieces), 2) for n in range(len(pieces) + 1)]
        spoken += zip(edges, edges[1:], pieces, strict=False)
    return spoken


def clock(seconds: float, mark: str = ":") -> str:
    return f"{int(seconds // 3600):02}{mark}{int(seconds % 3600 // 60):02}{mark}{seconds % 60:06.3f}"


def timecode(seconds: float, rate: int = 25, mark: str = ":") -> str:
    return f"{clock(seconds)[:8]}{mark}{round(seconds % 1 * rate):02}"


def entries(rows: Rows, names: str = "start end text", scale: int = 1) -> list[dict[str, Any]]:
    return [
        dict(zip(names.split(), (round(a * scale, 3), round(b * scale, 3), text), strict=True)) for a, b, text in rows
    ]


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()


def lines(each: Iterable[str], opening: str = "", closing: str = "") -> bytes:
    return (opening + "".join(f"{line}\n" for line in each) + closing).encode()


def record(rows: Rows) -> bytes:
    return as_json({"program_id": "a", "utterances": entries(rows)})


def srt(rows: Rows, opening: str = "") -> bytes:
    return lines((f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n" for n, (a, b, text) in enumerate(rows, 1)), opening)


def rolling_vtt(rows: Rows) -> bytes:
    rolling = [(a, b, f"{rows[n - 1][2] if n else ' '}\n<c>{text}</c>") for n, (a, b, text) in enumerate(rows)]
    return srt(rolling, "WEBVTT\n\n")


def growing_vtt(rows: Rows) -> bytes:
    space = " " if rows[0][2].isascii() else ""
    growing = []
    for row in rows:
        spoken = words([row])
        growing += [(a, b, space.join(word[2] for word in spoken[: n + 1])) for n, (a, b, _) in enumerate(spoken)]
    return srt(growing, "WEBVTT\n\n")


def scc(rows: Rows) -> bytes:
    """Pop-on captions: each is loaded out of sight, shown, and then cleared."""

    def codes(text: str) -> str:
        padded = text.encode() + b"\x00" * (len(text) % 2)
        return bytes(byte if byte.bit_count() % 2 else byte | 0x80 for byte in padded).hex(" ", 2)

    def caption(start: float, end: float, text: str) -> list[tuple[float, str]]:
        top = text[:28].rpartition(" ")[0] if len(text) > 28 else text
        load = f"94ae 9420 9440 {codes(top)} 94e0 {codes(text[len(top) + 1 :])}".strip()
        return [(start - 2, load), (start, "942f"), (end, "942c")]

    steps = sorted(step for row in rows for step in caption(*row))
    return lines((f"{timecode(time, 30, ';')}\t{code}\n" for time, code in steps), "Scenarist_SCC V1.0\n\n")


def ebu_stl(rows: Rows) -> bytes:
    def stamp(seconds: float) -> bytes:
        return bytes(map(int, timecode(seconds).split(":")))

    blocks = [
        struct.pack("<BHBB4s4sBBB", 0, n, 0xFF, 0, stamp(a), stamp(b), 20, 2, 0) + text.encode().ljust(112, b"\x8f")
        for n, (a, b, text) in enumerate(rows)
    ]
    return b"850STL25.0110009".ljust(1024) + b"".join(blocks)


def turns(rows: Rows) -> list[str]:
    return [f"{timecode(a)} - {timecode(b)}\nSpeaker 1\n{text}\n" for a, b, text in rows]


def word_document(rows: Rows) -> bytes:
    document, sink = docx.Document(), io.BytesIO()
    document.add_heading("Transcript")
    for turn in turns(rows):
        document.add_paragraph(turn)
    document.save(sink)
    return sink.getvalue()


def google(rows: Rows) -> bytes:
    results = []
    for row in rows:
        listed = [{"startTime": f"{a}s", "endTime": f"{b}s", "word": word} for a, b, word in words([row])]
        results.append({"alternatives": [{"transcript": row[2], "words": listed}]})
    return as_json({"results": results})


def aws(rows: Rows) -> bytes:
    items = [{"start_time": str(a), "end_time": str(b), "alternatives": [{"content": w}]} for a, b, w in words(rows)]
    return as_json({"results": {"items": items}})


def azure(rows: Rows) -> bytes:
    phrases = [{"offset": f"PT{a}S", "duration": f"PT{b - a:.2f}S", "nBest": [{"display": t}]} for a, b, t in rows]
    return as_json({"recognizedPhrases": phrases})


def youtube(rows: Rows) -> bytes:
    events = [{"tStartMs": a * 1000, "dDurationMs": round((b - a) * 1000), "segs": [{"utf8": t}]} for a, b, t in rows]
    return as_json({"events": events})


def table(rows: Rows) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([("start", "end", "text"), *rows])
    return text.getvalue().encode()


def parquet(rows: Rows) -> bytes:
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(entries(rows)), sink)
    return sink.getvalue()


FORMATS: dict[str, Callable[[Rows], bytes]] = {
    "records.jsonl.gz": lambda rows: gzip.compress(record(rows)),
    "records.jsonl.zst": lambda rows: zstd.compress(record(rows)),
    "utf-8.srt": srt,
    "gb18030.srt": lambda rows: srt(rows).decode().encode("gb18030"),
    "rolling.vtt": rolling_vtt,
    "growing.vtt": growing_vtt,
    "captions.ttml": lambda rows: lines(
        (f'<p begin="{clock(a)}" end="{clock(b)}">{text}</p>' for a, b, text in rows),
        "<tt><body><div>",
        "</div></body></tt>",
    ),
    "captions.ass": lambda rows: lines(
        (f"Dialogue: 0,{clock(a)[:-1]},{clock(b)[:-1]},Default,,0,0,0,,{text}" for a, b, text in rows), "[Events]\n"
    ),
    "captions.smi": lambda rows: lines(
        (f"<SYNC Start={a * 1000:.0f}><P>{text}<SYNC Start={b * 1000:.0f}><P>&nbsp;" for a, b, text in rows), "<SAMI>"
    ),
    "captions.scc": scc,
    "captions.stl": ebu_stl,
    "captions.sbv": lambda rows: lines(f"{clock(a)},{clock(b)}\n{text}\n" for a, b, text in rows),
    "youtube.xml": lambda rows: lines(
        (f'<text start="{a}" dur="{b - a:.2f}">{text}</text>' for a, b, text in rows), "<transcript>", "</transcript>"
    ),
    "newsscape.txt": lambda rows: lines(
        (f"20240105{clock(a, '')}|20240105{clock(b, '')}|CC1|{text}" for a, b, text in rows), "TOP|20240105000000|a\n"
    ),
    "whisper.json": lambda rows: as_json({"segments": entries(rows)}),
    "funasr.json": lambda rows: as_json([{"key": "a", "sentence_info": entries(rows, scale=1000)}]),
    "azure.json": azure,
    "youtube.json3": youtube,
    "assemblyai.json": lambda rows: as_json({"words": entries(words(rows), scale=1000)}),
    "vosk.json": lambda rows: as_json([{"result": entries(words([row]), "start end word")} for row in rows]),
    "google.json": google,
    "aws.json": aws,
    "words.ctm": lambda rows: lines(f"a 1 {a} {b - a:.2f} {word}" for a, b, word in words(rows)),
    "segments.stm": lambda rows: lines(f"a 1 anchor {a} {b} {text}" for a, b, text in rows),
    "tdt.asr": lambda rows: lines(
        (f"<W recid={n} Bsec={a} Dur={b - a:.2f}> {word}" for n, (a, b, word) in enumerate(words(rows), 1)),
        "<DOCSET fileid=example>\n",
        "</DOCSET>\n",
    ),
    "table.csv": table,
    "table.parquet": parquet,
    "turns.txt": lambda rows: lines(turns(rows)),
    "turns.md": lambda rows: lines(f"**[{clock(a)} - {clock(b)}]** {text}\n" for a, b, text in rows),
    "turns.docx": word_document,
    "plain.txt": lambda rows: lines(text for _, _, text in rows),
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
    inputs = {english: [speech(size, english) for size in SIZES.values()] for english in (False, True)}
    print("CPU milliseconds a file\n")
    print(f"| file | {' | '.join(SIZES)} |\n|---|{'--:|' * len(SIZES)}")
    for name in FORMATS:
        figures = (f"{milliseconds_a_file(name, rows, seconds):.2f}" for rows in inputs[name in IN_ENGLISH])
        print(f"| `{name}` | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
