"""Whatever the nights bring, an index that replays `changes` equals the tables, and each broadcast is there once."""

import itertools
import os
import random

import pytest

from tests.support import bulletin, by_program, compress, killed_at, manifest, rows, write_captions, write_shard

NIGHTS = 12


class Archive:
    """Real files, and what the folder should hold of them."""

    def __init__(self, root, out, chance):
        self.root, self.out, self.chance, self.names = root, out, chance, map(str, itertools.count())
        self.files = {}  # the path of each broadcast
        self.editions = {}
        self.damaged = {}  # the good bytes, by broadcast
        self.expected = {}  # the text of each broadcast that the folder holds
        self.options = []

    def healthy(self, compressed=True):
        """One that the folder holds as its file has it."""
        names = [
            name
            for name, path in self.files.items()
            if name not in self.damaged
            and self.expected.get(name) == self.text(name)
            and (compressed or path.suffix != ".gz")
        ]
        return self.chance.choice(names) if names else None

    def program(self, name):
        program = bulletin(name, stories=3)
        program["utterances"][9]["text"] += "更正。" * self.editions[name]
        return program

    def text(self, name):
        return "".join(utterance["text"] for utterance in self.program(name)["utterances"])

    def write(self, name):
        path, program = self.files[name], self.program(name)
        write_captions(path, program) if path.suffix == ".srt" else write_shard(path, [program])

    def add(self):
        name = next(self.names)
        self.files[name], self.editions[name] = self.root / f"news-{name}.{self.chance.choice(['srt', 'jsonl'])}", 0
        self.write(name)

    def move(self):
        if name := self.healthy():
            (folder := self.root / next(self.names)).mkdir()
            self.files[name] = self.files[name].rename(folder / self.files[name].name)

    def compress(self):
        if name := self.healthy(compressed=False):
            self.files[name] = compress(self.files[name])

    def correct(self):
        if name := self.healthy(compressed=False):
            self.editions[name] += 1
            self.write(name)

    def damage(self):
        if name := self.healthy():
            good = self.damaged[name] = self.files[name].read_bytes()
            self.files[name].write_bytes(good[: len(good) // 3].ljust(self.chance.choice([0, len(good)]), b"\0"))

    def mend(self):
        for name, good in self.damaged.items():
            self.files[name].write_bytes(good)
        self.damaged = {}

    def delete(self):
        if len(self.files) > 1 and (name := self.healthy()):
            self.files.pop(name).unlink()

    def prune(self):
        self.options = ["--prune", "--allow-loss"] if not self.damaged else ["--prune"]

    def damage_a_table(self):
        if paths := sorted(self.out.glob(f"{self.chance.choice(['stories', 'programs', 'changes'])}/*")):
            path = self.chance.choice(paths)
            path.write_bytes(path.read_bytes()[:100])


def replay(index, folder, since):
    """As an index does: it fetches the rows that it is told of, and takes on trust that the others stand."""
    stories = {row["story_id"]: row | {"model_id": None} for row in rows(folder, "stories")}
    for change in (row for row in rows(folder, "changes") if row["run_id"] > since):
        assert (change["story_id"] in index) == (change["change"] != "added")
        if change["change"] == "removed":
            del index[change["story_id"]]
        else:
            index[change["story_id"]] = stories.get(change["story_id"])
    assert index == stories
    return manifest(folder)["run_id"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("STORYSEG_HISTORIES", 3))))
def test_any_history(command, archive, out, seed):
    chance, index, since = random.Random(seed), {}, ""
    files = Archive(archive, out, chance)
    files.add()
    events = ["add", "add", "move", "compress", "correct", "damage", "mend", "delete", "prune", "damage_a_table"]
    for _ in range(NIGHTS):
        files.options, touched = [], chance.sample(events, chance.randint(1, 2))
        # A file that moves and breaks before any run has seen it in its new place cannot be known again.
        for event in touched if "damage" not in touched else ["damage"]:
            getattr(files, event)()
        call = ("segment", archive, "--output", out, "--method", "chains", *files.options)
        if chance.random() < 0.3:
            killed_at(chance.randrange(90), lambda: command(*call))  # noqa: B023
        outcome = command(*call)
        assert outcome.status == (3 if files.damaged else 0), outcome.err

        files.expected |= {name: files.text(name) for name in files.files if name not in files.damaged}
        if files.options:
            files.expected = {name: text for name, text in files.expected.items() if name in files.files}
        held = ["".join(row["text"] for row in own) for own in by_program(out).values()]
        assert sorted(held) == sorted(files.expected.values())
        since = replay(index, out, since)
