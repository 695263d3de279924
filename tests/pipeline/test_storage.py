"""`Storage` does the same on a disk, on S3 and on Cloud Storage."""

import os
import pickle
import subprocess
import sys

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

from storyseg.errors import UsageError
from storyseg.storage import Storage, canonical
from tests.pipeline.stores import SECRET, bucket, gcs, s3  # noqa: F401

# ruff: noqa: F811  (fixtures)

ODD_NAMES = ["a[1].json", "a1.json", "a*.json", "a?.json", "50% #2+晚间.json", "deep/er/b.json", "a1.json.done"]


@pytest.fixture(params=["local", "s3", "gcs"])
def place(request, tmp_path):
    if request.param == "local":
        return Storage(), f"{tmp_path}/news [1]"
    store = request.getfixturevalue(request.param)
    return store.storage, f"{store.url}/news [1]"


def test_a_name_is_never_a_glob(place):
    storage, top = place
    assert storage.names(top) == []
    for name in ODD_NAMES:
        storage.write(f"{top}/{name}", name.encode())
    storage.write(f"{top} 2/a1.json", b"")
    assert storage.names(top) == storage.names(f"{top}/") == sorted(ODD_NAMES)
    assert {name: info.size for name, info in storage.listing(top).items()} == {n: len(n.encode()) for n in ODD_NAMES}
    for number, name in enumerate(ODD_NAMES[:-1], 1):
        with storage.open(f"{top}/{name}") as stream:
            assert stream.read() == name.encode()
        storage.move(f"{top}/{name}", f"{top}/moved/{name}")
        assert storage.read(f"{top}/moved/{name}") == name.encode()
        assert (storage.exists(f"{top}/{name}"), storage.exists(f"{top}/moved/{name}")) == (False, True)
        storage.remove(f"{top}/moved/{name}")
        assert storage.names(top) == sorted(ODD_NAMES[number:])
    storage.remove_folder(top)
    assert (storage.names(top), storage.read(f"{top} 2/a1.json")) == ([], b"")


def test_a_missing_file(place):
    storage, top = place
    missing = f"{top}/missing"
    for action in (storage.read, storage.open_ranges, lambda path: storage.open(path).__enter__()):
        with pytest.raises(FileNotFoundError) as caught:
            action(missing)
        assert caught.value.filename == missing
    with pytest.raises(FileNotFoundError):
        storage.move(missing, f"{top}/other")


@pytest.mark.parametrize("size", [10, 6 << 20])
def test_an_interrupted_write_leaves_the_old_file(place, size):
    storage, top = place
    storage.write(f"{top}/file", b"old")
    before = storage.listing(top)
    with pytest.raises(KeyboardInterrupt), storage.create(f"{top}/file") as stream:
        stream.write(bytes(size))
        assert storage.listing(top) == before
        raise KeyboardInterrupt
    assert (storage.listing(top), storage.read(f"{top}/file")) == (before, b"old")
    storage.write(f"{top}/file", bytes(size))
    assert storage.read(f"{top}/file") == bytes(size)


def test_a_bare_file_name_and_a_failure_that_names_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Storage().write("model.json", b"{}")
    os.mkdir("folder")
    with pytest.raises(IsADirectoryError) as caught:
        Storage().write("folder", b"")
    assert (caught.value.filename, sorted(os.listdir())) == ("folder", ["folder", "model.json"])


def test_what_others_write_shows_at_once(bucket):
    storage, stamps = bucket.storage, set()
    assert not storage.exists(f"{bucket.url}/in/a")
    for content in (b"one", b"two"):
        bucket.put("in/a", content)
        stamps.add(storage.listing(f"{bucket.url}/in")["a"].stamp)
        assert storage.match(f"{bucket.url}/in/a")[0][1].stamp in stamps
        assert storage.read(f"{bucket.url}/in/a") == content
    assert len(stamps) == 2


def test_match(bucket):
    keys = ["2024/a.srt", "2024/b.vtt", "2024/x/c.srt", "2025/a.srt", "ep1.srt", "ep[1].srt", "tv [1]/ep2.srt"]
    for key in [*keys, "2024/", "2024/x/"]:
        bucket.put(key, b"")
    for pattern, expected in {
        "": keys,
        "2024/": keys[:3],
        "202": [],
        "20*": keys[:4],
        "*/a.srt": [keys[0], keys[3]],
        "2024/*.srt": keys[:1],
        "2024/**/*.srt": [keys[0], keys[2]],
        "2024/**.srt": [keys[0], keys[2]],
        "ep[1].srt": ["ep[1].srt"],
        "ep[12].srt": ["ep1.srt"],
        "tv [1]": keys[-1:],
        "tv [1]/ep[12].srt": keys[-1:],
        "tv [1]*/*.srt": keys[-1:],
        "none/*": [],
    }.items():
        found = [url for url, _ in bucket.storage.match(f"{bucket.url}/{pattern}")]
        assert found == [f"{bucket.url}/{key}" for key in expected], pattern


def write_table(storage, path):
    table = pa.table({"text": [os.urandom(500).hex() for _ in range(1000)], "number": range(1000)})
    with storage.create(path) as stream:
        pq.write_table(table, stream, row_group_size=100)
    return table


def test_parquet(place):
    storage, top = place
    table = write_table(storage, f"{top}/t.parquet")
    with storage.open_ranges(f"{top}/t.parquet") as stream:
        assert pq.ParquetFile(stream).read_row_group(3) == table.slice(300, 100)
    files, root = storage.arrow_file_system(top)
    assert pyarrow.dataset.dataset([f"{root}/t.parquet"], filesystem=files).to_table() == table


def test_only_what_is_read_is_fetched_and_failures_are_os_errors(gcs):
    write_table(gcs.storage, url := f"{gcs.url}/t.parquet")
    with gcs.storage.open_ranges(url) as stream:
        pq.ParquetFile(stream).read_row_group(3)
        assert 100_000 < gcs.server.bytes_sent < 250_000
        gcs.server.refusing = True
        for action in (lambda: stream.read(5), lambda: gcs.storage.exists(url), lambda: gcs.storage.write(url, b"")):
            stream.seek(0)
            with pytest.raises(OSError, match="the store refuses"):
                action()


def test_connections_are_kept(gcs):
    storage = gcs.storage
    for number in range(20):
        storage.write(url := f"{gcs.url}/{number}", b"text")
        with storage.open(url) as whole, storage.open_ranges(url) as ranges:
            assert storage.exists(url) and whole.read() == ranges.read() == b"text"
    assert gcs.server.connections == 1


def test_a_forked_process_has_connections_of_its_own(s3):
    script = """if True:
        import os, pickle, sys
        storage, url = pickle.load(sys.stdin.buffer)
        storage.write(f"{url}/parent", b"")
        if not os.fork():
            storage.write(f"{url}/child", b"")
            os._exit(0)
        os.wait()
        print(*storage.names(url), "apache_beam" in sys.modules)
    """
    done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps((s3.storage, s3.url)), capture_output=True)
    assert done.stdout.split() == [b"child", b"parent", b"False"], done.stderr
    assert SECRET not in repr(s3.storage)


@pytest.mark.parametrize("url", ["hdfs://node/news", "azfs://account/news", "https://localhost/news"])
def test_other_schemes_are_refused(url):
    for action in (canonical, Storage().read):
        with pytest.raises(UsageError, match="is not supported"):
            action(url)


def test_s3_is_set_up_by_the_environment_and_a_process_ends_quietly(s3, gcs):
    variables = {"AWS_ENDPOINT_URL": s3.endpoint, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": SECRET}
    script = """if True:
        import sys, pyarrow.dataset
        from storyseg.storage import Storage
        for url in sys.argv[1:]:
            files, path = Storage().arrow_file_system(url)
            print(pyarrow.dataset.dataset([path], filesystem=files).head(1).num_rows)
    """
    urls = [f"{store.url}/t.parquet" for store in (s3, gcs)]
    for store, url in zip((s3, gcs), urls, strict=True):
        write_table(store.storage, url)
    call = [sys.executable, "-c", script, *urls]
    done = subprocess.run(call, env=os.environ | variables, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "1\n1\n", "")


def test_a_missing_bucket_is_named(s3):
    with pytest.raises(FileNotFoundError, match="No such bucket"):
        s3.storage.match("s3://no-such-bucket/news")
