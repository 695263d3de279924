"""The rows of the `topics` table, with what linking later stories needs to know of each."""

import hashlib
from datetime import UTC, date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storyseg.arrays import Flags, Ints
from storyseg.feed.linking import Vectors, cosines, link, vectorise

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


def window(rows: pa.Table, day: int, last_day: int) -> pa.Table:
    """The stories of the topics that are live on a day: the nearest in time, and of those the last linked.

    Nobody knows when an undated story aired. It is taken to be of `last_day`, and stays live on every other.
    """
    days = rows["day"].to_numpy()
    undated = days == UNDATED
    distance = np.abs(days - last_day) + 1 if day == UNDATED else np.abs(days - day)
    distance[undated] = 0 if day == UNDATED else WINDOW_DAYS
    nearest = len(days) - 1 - np.argsort(distance[::-1], kind="stable")[:WINDOW_STORIES]
    return rows.take(np.sort(nearest[distance[nearest] <= WINDOW_DAYS]))


def link_rows(new: pa.Table, live: pa.Table, salt: int) -> tuple[pa.Table, list[str]]:
    """Gives each new row, in air order, a topic. Also returns the live topics that may now have an earlier opening.

    A topic's id is made from its opening story's and the salt.
    """
    topics = live["topic_id"].combine_chunks().dictionary_encode()
    numbers = topics.indices.to_numpy()
    links = link(_vectors(new), _vectors(live), numbers)
    joins = links.topics >= 0
    member = np.zeros(len(topics.dictionary), np.int64)
    member[numbers] = np.arange(len(numbers))
    # Each story takes its topic's id and label from a live row, or else from the first row of its group.
    source = len(live) + links.groups
    source[joins] = member[links.topics[joins]]
    opened = pa.array([_topic_id(story_id, salt) for story_id in new["story_id"].to_pylist()])
    topic_ids = pa.chunked_array([*live["topic_id"].chunks, opened]).take(source)
    labels = pa.chunked_array([*live["label"].chunks, *new["own_label"].chunks]).take(source)
    is_first = ~joins & (links.groups == np.arange(len(new)))
    rows = pa.table([*new.columns, topic_ids, links.scores.round(4), is_first, labels], schema=LINKED)

    earliest = np.full(len(member) + 1, -np.inf)  # the last entry is for the stories that join no topic
    earliest[:-1] = np.inf
    np.minimum.at(earliest, numbers, live["moment"].to_numpy())
    return rows, topic_ids.filter(new["moment"].to_numpy() < earliest[links.topics]).to_pylist()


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
