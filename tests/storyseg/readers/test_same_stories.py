"""One newscast, saved in many ways, through the real command."""

import csv
import gzip
import io
import json
import random

import opencc

from tests.support import by_program, newscast, rows


def clock(seconds):
    return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}"


def captions(spoken):
    return "".join(f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(spoken, 1))


def archive(spoken):
    texts = [text for _, _, text in spoken]
    rolling = [(a, b, "\n".join(texts[max(0, n - 1) : n + 1])) for n, (a, b, _) in enumerate(spoken)]
    traditional = opencc.OpenCC("s2tw").convert
    table = io.StringIO()
    cells = [(str(a).replace(".", ","), str(b).replace(".", ","), text) for a, b, text in spoken]
    csv.writer(table, delimiter=";").writerows([("晚间新闻",), (), ("Start", "End", "Text"), *cells])
    segments = [{"start": a * 1000, "end": b * 1000, "text": text} for a, b, text in spoken]
    return {
        "clean.srt": captions(spoken).encode(),
        "晚间 [1].SRT": captions(spoken).replace("\n", "\r").encode("gb18030"),
        "big5.srt": traditional(captions(spoken)).encode("big5"),
        "mixed.srt": captions([(a, b, traditional(text) if a % 12 else text) for a, b, text in spoken]).encode(),
        "shuffled.srt.gz": gzip.compress(captions(random.Random(0).sample(spoken, len(spoken))).encode("utf-16")),
        "rolling.vtt": f"WEBVTT\n\n{captions(rolling)}".encode("utf-8-sig"),
        "styled.vtt": f"WEBVTT\n\n{captions([(a, b, f'<v 主播><i>{text}</i>') for a, b, text in spoken])}".encode(),
        "sheet.csv": table.getvalue().encode("gb18030"),
        "milliseconds.json": json.dumps({"segments": segments}).encode(),
    }


def test_every_way_gives_the_same_stories(command, chains_model, tmp_path):
    record = newscast("evening", stories=8)
    files = archive([(each["start"], each["end"], each["text"]) for each in record["utterances"]])
    folder, output = tmp_path / "archive", tmp_path / "archive" / "out"
    folder.mkdir()
    for name, data in {**files, "empty.srt": b"", "clean.mp3": b"ID3"}.items():
        (folder / name).write_bytes(data)

    assert command("segment", folder, "--model", chains_model, "--output", output, "--workers", 1).status == 3
    assert [(row["source"], row["reason"]) for row in rows(output, "rejected")] == [
        (str(folder / "empty.srt"), "the file is empty")
    ]
    spans = {name: [(row["start_s"], row["end_s"]) for row in found] for name, found in by_program(output).items()}
    clean = spans[str(folder / "clean.srt")]
    assert len(clean) > 1
    assert spans == {str(folder / name): clean for name in files}

    labels = tmp_path / "labels.csv"
    labels.write_text("program,start\n" + "".join(f"clean,{start}\n" for start, _ in clean))
    scored = command("evaluate", folder / "clean.srt", "--labels", labels, "--results", output, "--json")
    assert json.loads(scored.out)["exact_f1"] == 1
