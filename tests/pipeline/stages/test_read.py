import pytest

from pipeline.job import Job
from pipeline.stages import read
from tests.support import newscast, rows, tables, write_shard


@pytest.fixture
def shares(monkeypatch):
    """Makes a small file worth sharing, and gives the shares that were planned."""
    planned, save = [], Job.save

    def recording(job, name, value):
        if name == "request":
            planned.clear()
        elif name.startswith("tasks/read/") and not name.endswith(".done"):
            planned.extend(file.share for file in value)
        save(job, name, value)

    monkeypatch.setattr(read, "_SMALLEST_SHARE", 1)
    monkeypatch.setattr(Job, "save", recording)
    return planned


def test_workers_share_a_new_shard_and_the_folder_knows_all_of_it(command, chains_model, tmp_path, shares):
    records = [newscast(f"p{number}", stories=1) for number in range(50)]
    records[3], records[20], records[40] = "{broken", "{also broken", newscast("p1", stories=2)
    shard, out = write_shard(tmp_path / "a.jsonl", records), tmp_path / "out"
    call = ("segment", shard, "--model", chains_model, "--output")
    assert command(*call, tmp_path / "alone", "--workers", 1).status == 3
    assert command(*call, out, "--workers", 3).status == 3
    assert shares == [(0, 3), (1, 3), (2, 3)]
    assert tables(out) == tables(tmp_path / "alone")
    assert (len(rows(out, "programs")), sorted(row["line"] for row in rows(out, "rejected"))) == (47, [2, 4, 21])

    write_shard(shard, [each for number, each in enumerate(records) if number not in (3, 5, 20, 25, 35, 40)])
    assert command(*call, out, "--workers", 3, "--prune", "--allow-loss").status == 0
    assert shares == [(0, 1)]
    assert {row["program_id"] for row in rows(out, "programs")} == {
        f"p{number}" for number in range(50) if number not in (3, 5, 20, 25, 35, 40)
    }
    assert rows(out, "rejected") == []


@pytest.mark.parametrize(
    ("content", "programs", "faults"), [("cut off", 40, 1), ("blank", 0, 1), ("late", 1, 0), ("segments", 1, 0)]
)
def test_what_holds_of_a_whole_shared_file_is_said_once(
    command, chains_model, tmp_path, shares, content, programs, faults
):
    shard = tmp_path / "a.jsonl.gz"
    if content == "cut off":
        shard.write_bytes(write_shard(shard, [newscast(f"p{n}", stories=1) for n in range(40)]).read_bytes()[:-4])
    elif content == "segments":  # a recogniser's, which make one program
        write_shard(shard, newscast("a")["utterances"])
    else:
        write_shard(shard, [""] * 20 + [newscast("a")] * programs)
    for workers in (1, 2):
        command("segment", shard, "--model", chains_model, "--output", tmp_path / str(workers), "--workers", workers)
    assert len(shares) == 2 and tables(tmp_path / "1") == tables(tmp_path / "2")
    assert [len(rows(tmp_path / "2", table)) for table in ("programs", "rejected")] == [programs, faults]
