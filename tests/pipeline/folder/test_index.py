"""The catalog's indexes, against a dict."""

import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.folder import index
from pipeline.folder.index import KEYS, REMOVED, Record, key_of
from pipeline.folder.state import CATALOG, State
from pipeline.job import Job, Sent
from pipeline.stages import record, run_task
from storyseg.storage import Storage


def add_level(folder, state, number, records):
    job = Job(storage=Storage(), scratch=f"{folder}/{number}", workers=1, folder=folder)
    job.save("state", state)
    (sent := Sent()).send(job, records)
    for task in job.plan("record", lambda job: record.merges(job, {"programs": sent})):
        run_task(job, record.run, None, task)
    for name in job.storage.names(job.staged):
        job.storage.move(f"{job.staged}/{name}", f"{folder}/{name}")
    state.indexes = record.indexes(job)
    return index.Index(job.storage, f"{folder}/{CATALOG}", state.indexes["programs"])


@settings(max_examples=25)
@given(st.lists(st.dictionaries(st.integers(0, 60), st.integers(REMOVED, 3), min_size=1, max_size=30), max_size=6))
def test_an_index_holds_the_last_record_of_each_key(nights):
    expected, state = {}, State()
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "RECORDS_IN_A_TASK", 16)
        patch.setattr(index, "_ROW_GROUP", 3)
        for number, night in enumerate(nights):
            records = [Record(key_of(name), tag, bytes([number])) for name, tag in night.items()]
            expected = {
                key: each for key, each in (expected | {r.key: r for r in records}).items() if each.tag != REMOVED
            }
            found = add_level(folder, state, number, records)
            assert found.get([0, KEYS - 1, *map(key_of, range(61))]) == expected
            tags = [pair for keys, tags in found.tags() for pair in zip(keys.tolist(), tags.tolist(), strict=True)]
            assert tags == sorted((key, each.tag) for key, each in expected.items())


def test_a_small_night_leaves_a_large_level_alone(tmp_path):
    state = State()
    (first,) = add_level(tmp_path, state, 0, [Record(key_of(name), 0, b"") for name in range(1000)]).levels
    for night in range(1, 40):
        levels = add_level(tmp_path, state, night, [Record(key_of(night, name), 0, b"") for name in range(5)]).levels
        assert levels[0] == first
        assert len(levels) <= 6
