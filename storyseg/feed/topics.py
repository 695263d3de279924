"""The rows of the `topics` table, with what linking later stories needs to know of each."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storyseg.arrays import Flags, Ints
from storyseg.feed.linking import Vectors, cosines, link, vectorise

BATCH = 1000  # stories that are grouped among themselves at once
WINDOW_DAYS = 30
WINDOW_STORIES = 30_000
LABEL_TERMS = 3
UNDATED = date.max.toordinal() + 1  # the day of a story without an air date, which so sorts last
SAME_STORY = 0.3  # the cosine with its earlier self at which a changed story keeps its topic

STORY_COLUMNS = ["story_id", "program_id", "story_index", "aired_at", "kind", "terms"]
AIR_ORDER = [(name, "ascending") for name in ("moment", "program_id", "story_index")]
_TEXT = pa.string()
_STORY = {
    "story_id": _TEXT,
    "program_id": _TEXT,
    "story_index": pa.int32(),
    "day": pa.int32(),
    "moment": pa.float64(),
    "own_label": _TEXT,  # what its topic is called if it is the first story
    "term_ids": pa.list_(pa.uint32()),
    "weights": pa.list_(pa.float32()),
}
_PLACE = {"topic_id": _TEXT, "score": pa.float64(), "is_first": pa.bool_(), "label": _TEXT}
TABLE = pa.schema({"story_id": _TEXT} | _PLACE)
UNLINKED, LINKED = pa.schema(_STORY), pa.schema(_STORY | _PLACE)


def unlinked_rows(stories: pa.Table) -> pa.Table:
    """From `STORY_COLUMNS` of `stories`. Filler, and a story without a key term, get no row."""
    stories = stories.filter((pc.field("kind") == "story") & (pc.list_value_length(pc.field("terms")) > 0))
    terms, dates = stories["terms"].combine_chunks(), stories["aired_at"].fill_null("").combine_chunks()
    dates = dates.dictionary_encode()
    times = np.array([_air_time(text) for text in dates.dictionary.to_pylist()]).reshape(-1, 2)
    days, moments = times[dates.indices.to_numpy()].T
    vectors, heaviest = vectorise(terms), pc.list_slice(terms, 0, LABEL_TERMS)
    labels = pc.binary_join(pa.ListArray.from_arrays(heaviest.offsets, heaviest.values.field("term")), ", ")
    lists = [pa.ListArray.from_arrays(vectors.bounds, values) for values in (vectors.ids, vectors.weights)]
    return pa.table([*stories.columns[:3], days.astype(np.int32), moments, labels, *lists], schema=UNLINKED)


def batches(days: Ints) -> Iterator[slice]:
    """Among stories in the order of their days, those that are grouped among themselves at once."""
    _, starts, counts = np.unique(days, return_index=True, return_counts=True)
    for start, end in zip(starts.tolist(), (starts + counts).tolist(), strict=True):
        yield from (slice(first, min(first + BATCH, end)) for first in range(start, end, BATCH))


def window(days: Ints, day: int, last_day: int) -> Ints:
    """The stories of the topics that are live on a day: the nearest in time, and of those the last linked.

    Nobody knows when an undated story aired. It is taken to be of `last_day`, and stays live on every other.
    """
    distance = np.abs(days - last_day) + 1 if day == UNDATED else np.abs(days - day)
    distance[days == UNDATED] = 0 if day == UNDATED else WINDOW_DAYS
    near = np.flatnonzero(distance <= WINDOW_DAYS)
    if len(near) <= WINDOW_STORIES:
        return near
    return np.sort(near[::-1][np.argsort(distance[near[::-1]], kind="stable")[:WINDOW_STORIES]])


def link_rows(new: pa.Table, near: pa.Table, last_day: int, salt: int) -> tuple[pa.Table, list[str]]:
    """Gives each new row, in air order, a topic. Also returns the live topics that may now have an earlier opening.

    `near` holds the linked rows that may be live on these days. A topic's id is made from its opening story's and the
    salt.
    """
    rows = pa.concat_tables([near.select(UNLINKED.names), new])
    vectors, days, moments = _vectors(rows), rows["day"].to_numpy(), rows["moment"].to_numpy()
    as_stored = np.argsort((np.datetime64("0000-12-31") + days).astype("datetime64[M]"), kind="stable")
    # For each row, the one from which it takes its topic's id and label.
    sources = np.append(pc.index_in(near["topic_id"], near["topic_id"]).to_numpy(), np.full(len(new), -1))
    scores, is_earliest = np.zeros(len(rows)), np.zeros(len(rows), np.bool_)
    for batch in batches(days[len(near) :]):
        own = slice(len(near) + batch.start, len(near) + batch.stop)
        linked = as_stored[as_stored < own.start]
        live = linked[window(days[linked], days[own.start], last_day)]
        _, firsts, topics = np.unique(sources[live], return_index=True, return_inverse=True)
        numbers = np.full(len(rows), -1)
        numbers[live] = firsts[topics]  # of two topics that are as near, the one stored first is taken
        links = link(vectors.part(own), vectors, numbers)
        joins = links.topics >= 0
        sources[own], scores[own] = own.start + links.groups, links.scores.round(4)
        sources[own][joins] = sources[live[links.topics[joins]]]
        earliest = np.full(len(live), np.inf)
        np.minimum.at(earliest, numbers[live], moments[live])
        is_earliest[own][joins] = moments[own][joins] < earliest[links.topics[joins]]

    own = slice(len(near), len(rows))
    opened = pa.array([_topic_id(story_id, salt) for story_id in new["story_id"].to_pylist()], _TEXT)
    topic_ids = pa.chunked_array([*near["topic_id"].chunks, opened]).take(sources[own])
    labels = pa.chunked_array([*near["label"].chunks, *new["own_label"].chunks]).take(sources[own])
    is_first = sources[own] == np.arange(len(near), len(rows))
    placed = pa.table([*new.columns, topic_ids, scores[own], is_first, labels], schema=LINKED)
    return placed, topic_ids.filter(is_earliest[own]).to_pylist()


def carried_over(old: pa.Table, new: pa.Table) -> pa.Table:
    """The new rows that are still much the same story on the same day, each in its old row's topic."""
    places = pc.index_in(new["story_id"], old["story_id"])
    new, old = new.filter(places.is_valid()), old.take(places.drop_null())
    same: Flags = (cosines(_vectors(old), _vectors(new)) >= SAME_STORY) & pc.equal(old["day"], new["day"]).to_numpy()
    return pa.table([*new.columns, *old.select(list(_PLACE)).columns], schema=LINKED).filter(same)


def openings(rows: pa.Table) -> pa.Table:
    """The row of each topic that aired first. Of two that aired together, the one that opened it stays first."""
    rows = rows.sort_by([AIR_ORDER[0], ("is_first", "descending"), *AIR_ORDER[1:]])
    return rows.take(pc.index_in(rows["topic_id"].unique(), rows["topic_id"]))


def reopened(rows: pa.Table, firsts: pa.Table) -> pa.Table:
    """The rows with `is_first` and `label` following these openings, in the topics that have one."""
    first = firsts.take(pc.index_in(rows["topic_id"], firsts["topic_id"]))
    is_first = pc.coalesce(pc.equal(rows["story_id"], first["story_id"]), rows["is_first"])
    return pa.table([*rows.columns[:-2], is_first, pc.coalesce(first["own_label"], rows["label"])], schema=LINKED)


def _air_time(aired_at: str) -> tuple[int, float]:
    """The day as the broadcaster counts it, and the moment. A time without a zone is taken as UTC."""
    if not aired_at:
        return UNDATED, np.inf
    moment = datetime.fromisoformat(aired_at)
    return moment.toordinal(), moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _topic_id(story_id: str, salt: int) -> str:
    return hashlib.blake2b(f"{story_id} {salt}".encode(), digest_size=8).hexdigest()


def _vectors(rows: pa.Table) -> Vectors:
    ids, weights = rows["term_ids"].combine_chunks(), rows["weights"].combine_chunks()
    bounds: Ints = ids.offsets.to_numpy() if len(ids) else np.zeros(1, np.int32)
    return Vectors(bounds - bounds[0], np.array(ids.flatten()), np.array(weights.flatten()))
