"""The nightly cycle with input, model and output in a bucket."""

import json
import threading
import time
import uuid
from pathlib import Path

import pytest

from pipeline.folder import lock
from storyseg.results import Results
from tests.pipeline.stores import SECRET, gcs, s3  # noqa: F401
from tests.support import newscast, rows, start, wait_for, write_shard


@pytest.fixture
def bucket(gcs):  # noqa: F811
    """The two stores differ only inside `Storage`, and this one's stand-in is much the quicker."""
    return gcs


def texts(stories):
    return sorted((story["story_id"], story["text"], story["start_s"]) for story in stories)


def test_the_nightly_cycle(command, night, bucket, archive, out, chains_model):
    def upload(name, records):
        bucket.put(f"news [1]/{name}", write_shard(archive / name, records).read_bytes())

    def both(*options):
        night(*options)
        remote = (f"{bucket.url}/news [1]", "--model", f"{bucket.url}/model.json", *bucket.options, *options)
        outcome = command("segment", *remote, "--output", f"{bucket.url}/news [1]/out/")
        assert outcome.status == 0, outcome.err
        results = Results(f"{bucket.url}/news [1]/out")
        assert texts(results.dataset("stories").to_table().to_pylist()) == texts(rows(out, "stories"))
        assert results.dataset("changes").count_rows() == len(rows(out, "changes"))
        return results.summary()["programs"], results.summary()["skipped"]

    bucket.put("model.json", chains_model.read_bytes())
    bucket.put("news [1]/", b"")
    upload("a.jsonl.gz", map(newscast, "ab"))
    upload("晚间 b.jsonl", map(newscast, "cd"))
    assert both() == (4, 0)
    upload("晚间 b.jsonl", [newscast("c", 1), newscast("e")])
    assert both("--prune") == (2, 2)
    assert bucket.keys("news [1]/out/_storyseg/work") == bucket.keys("news [1]/out/_storyseg/leases") == []


def test_every_command_takes_the_options_for_s3(command, s3, archive, chains_model, tmp_path):  # noqa: F811
    s3.put("in/a.jsonl", write_shard(archive / "a.jsonl", map(newscast, "ab")).read_bytes())
    source, url = f"{s3.url}/in", f"{s3.url}/out"
    for call in (
        ("segment", source, "--model", chains_model, "--output", url),
        ("topics", url),
        ("export", url, "--format", "chapters", "--output", tmp_path / "chapters"),
        ("report", url, "--output", tmp_path / "site"),
        ("evaluate", source, "--results", url),
    ):
        outcome = command(*call, *s3.options)
        assert outcome.status == 0, (call, outcome.err)
    results = Results(url, s3.storage)
    assert results.dataset("topics").count_rows() and len(list((tmp_path / "chapters").glob("*.vtt"))) == 2
    assert SECRET not in json.dumps(results.summary())


def test_fit_from_a_glob(command, bucket, tmp_path, chains_model):
    bucket.put("2024/train.jsonl", (chains_model.parent / "train.jsonl").read_bytes())
    bucket.put("other/bad.jsonl", b"{")
    options = ("--method", "chains", "--output", f"{bucket.url}/model.json", *bucket.options)
    outcome = command("fit", f"{bucket.url}/20*", *options)
    assert outcome.status == 0, outcome.err
    assert bucket.storage.read(f"{bucket.url}/model.json") == chains_model.read_bytes()
    assert command("fit", f"{bucket.url}/2025", *options).status == 2


def test_a_run_killed_while_publishing(night, bucket, archive, out, chains_model, tmp_path, monkeypatch):
    write_shard(archive / "a.jsonl", map(newscast, "ab"))
    night()
    url = f"{bucket.url}/out"
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with start("segment", archive, "--output", url, "--model", chains_model, *bucket.options) as process:
        wait_for(lambda: bucket.keys("out/models/") or process.poll() is not None)
        process.kill()
    assert bucket.keys("out/_storyseg/leases")
    assert "waiting" not in night(*bucket.options, output=url).err
    assert texts(Results(url).dataset("stories").to_table().to_pylist()) == texts(rows(out, "stories"))
    assert Results(url).dataset("changes").count_rows() == len(rows(out, "changes"))


def test_leases(bucket, monkeypatch):
    storage, folder = bucket.storage, f"{bucket.url}/out"
    monkeypatch.setattr(lock, "RENEW_EVERY_S", 0.1)
    with lock.lock(storage, folder) as still_held:
        with pytest.raises(lock.BusyError), lock.lock(storage, folder):
            pass
        assert still_held()

    # A run on another machine is alive for as long as it renews its lease.
    alive = threading.Event()

    def renew():
        while alive.is_set():
            bucket.put("out/_storyseg/leases/elsewhere", uuid.uuid4().bytes)
            time.sleep(0.05)

    alive.set()
    (renewing := threading.Thread(target=renew)).start()
    try:
        wait_for(lambda: bucket.keys("out/_storyseg/leases"))
        with pytest.raises(lock.BusyError), lock.lock(storage, folder):
            pass
    finally:
        alive.clear()
        renewing.join()
    monkeypatch.setattr(lock, "SILENCE_OF_THE_DEAD_S", 0.3)
    with lock.lock(storage, folder):
        assert "elsewhere" not in {Path(key).name for key in bucket.keys("out/_storyseg/leases")}
