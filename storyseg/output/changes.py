"""What a run did to some programs' stories, as rows of `changes`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storyseg.copies import shingles
from storyseg.output.tables import SCHEMAS, among

SCHEMA = SCHEMAS["changes"].remove(0)  # the run is named when it is published
_LEAST_SHARE = 0.05  # of a removed story's text, below which a match is chance


def compare(old: pa.Table, new: pa.Table) -> pa.Table:
    """The changes between two versions of the same programs' rows of `stories`."""
    if not len(old):
        return rows("added", new["story_id"])
    stays, stayed = among(old["story_id"], new["story_id"]), among(new["story_id"], old["story_id"])
    removed = old.filter(pc.invert(stays))
    changed = _differing_columns(old.filter(stays).sort_by("story_id"), new.filter(stayed).sort_by("story_id"))
    return pa.concat_tables(
        [
            rows("removed", removed["story_id"], successor_ids=_successors(removed, new)),
            rows("added", new["story_id"].filter(pc.invert(stayed))),
            rows("changed", list(changed), columns=list(changed.values())),
        ]
    )


def rows(change: str, story_ids: Sequence[str] | pa.ChunkedArray, **lists: list[list[str]]) -> pa.Table:
    count = len(story_ids)
    empty = {name: pa.nulls(count, SCHEMA.field(name).type) for name in ("columns", "successor_ids")}
    return pa.table({"story_id": story_ids, "change": pa.repeat(change, count), **empty, **lists}, SCHEMA)


def _differing_columns(before: pa.Table, after: pa.Table) -> Mapping[str, list[str]]:
    differs = {name: _differs(before[name], after[name]) for name in before.column_names}
    # A story that another model cuts in the same way is the same story.
    changed = np.flatnonzero(np.any([flags for name, flags in differs.items() if name != "model_id"], axis=0))
    story_ids = after["story_id"].take(changed).to_pylist()
    return {
        story_id: [name for name, flags in differs.items() if flags[row]]
        for row, story_id in zip(changed.tolist(), story_ids, strict=True)
    }


def _differs(before: pa.ChunkedArray, after: pa.ChunkedArray) -> np.ndarray:
    if before.equals(after):
        return np.zeros(len(before), np.bool_)
    if pa.types.is_nested(before.type):  # Arrow compares no lists
        pairs = zip(before.combine_chunks(), after.combine_chunks(), strict=True)
        return np.fromiter((not was.equals(now) for was, now in pairs), np.bool_, len(before))
    one_is_null = pc.xor(pc.is_null(before), pc.is_null(after))
    return pc.coalesce(pc.not_equal(before, after), one_is_null).to_numpy()


def _successors(removed: pa.Table, new: pa.Table) -> list[list[str]]:
    """For each removed story, the stories of its program that now hold its text, largest share first."""
    names = ["program_id", "story_id", "text"]
    heirs: dict[str, dict[str, str]] = defaultdict(dict)
    for row in new.select(names).filter(among(new["program_id"], removed["program_id"])).to_pylist():
        heirs[row["program_id"]][row["story_id"]] = row["text"]
    found, program_id, holders = [], None, _Holders({})
    for row in removed.select(names).to_pylist():
        if row["program_id"] != program_id:
            program_id, holders = row["program_id"], _Holders(heirs[row["program_id"]])
        found.append(holders.of(row["text"]))
    return found


class _Holders:
    """Finds a text among a program's stories: as it stands, or by its shingles where it was edited."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._ids, self._texts = list(texts), ["".join(text.split()) for text in texts.values()]
        self._whole = "".join(self._texts)
        self._ends = np.cumsum([len(text) for text in self._texts])

    def of(self, text: str) -> list[str]:
        if not self._ids:
            return []
        bare = "".join(text.split())
        if (start := self._whole.find(bare)) >= 0:
            shares = np.diff(np.clip(self._ends, start, start + len(bare)), prepend=start)
            return [self._ids[story] for story in np.argsort(-shares, kind="stable") if shares[story]]
        hashes = [set(shingles(each).tolist()) for each in self._texts]
        stories_with = Counter(value for each in hashes for value in each)
        wanted = set(shingles(bare).tolist())
        # A phrase that several stories use counts for little in each.
        shares = np.array([sum(stories_with[value] ** -2.0 for value in wanted & each) for each in hashes])
        least = _LEAST_SHARE * len(wanted)
        return [self._ids[story] for story in np.argsort(-shares, kind="stable") if shares[story] >= least]
