"""The page of topics: the largest among the latest programs, each with a timeline of its stories."""

from collections import Counter, defaultdict
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from storyseg.report.charts import Scale
from storyseg.report.reading import Part, Row
from storyseg.results import Results

LATEST_PROGRAMS, TOPICS_SHOWN, STORIES_SHOWN = 1000, 100, 50
_STORY_COLUMNS = ["story_id", "program_id", "aired_at", "language", "story_index", "start_s", "title"]


def topics_page(results: Results, parts: list[Part], programs: pa.Table) -> dict[str, Any]:
    """`programs` are those that match the selection."""
    links = results.dataset("topics")
    latest = programs.sort_by([("aired_at", "descending")])["program_id"][:LATEST_PROGRAMS]
    recent = _stories(parts, ["story_id", "program_id"], "program_id", latest)["story_id"]
    sizes = Counter(links.to_table(["topic_id"], filter=pc.field("story_id").isin(recent))["topic_id"].to_pylist())
    largest = pa.array(sorted(sizes, key=lambda topic: (-sizes[topic], topic))[:TOPICS_SHOWN], pa.string())
    members = links.to_table(filter=pc.field("topic_id").isin(largest))
    stories = _stories(parts, _STORY_COLUMNS, "story_id", members["story_id"])
    stories = stories.filter(pc.is_in(stories["program_id"], programs["program_id"])).join(
        members, "story_id", join_type="inner"
    )
    by_topic = defaultdict(list)
    for story in stories.sort_by(
        [(name, "ascending") for name in ("aired_at", "program_id", "story_index")]
    ).to_pylist():
        by_topic[story["topic_id"]].append(story)
    topics = [_topic(by_topic[topic]) for topic in largest.to_pylist() if len(by_topic[topic]) > 1]
    return {"topics": topics, "latest": len(latest), "matching": len(programs)}


def _stories(parts: list[Part], columns: list[str], key: str, values: pa.ChunkedArray) -> pa.Table:
    tables: list[pa.Table] = []
    for part in parts:
        wanted = pc.is_in(part.read("stories", [key])[key], values)
        if not tables or pc.any(wanted).as_py():
            tables.append(part.read("stories", columns).filter(wanted))
    return pa.concat_tables(tables)


def _topic(stories: list[Row]) -> dict[str, Any]:
    days = Counter(date.fromisoformat(story["aired_at"][:10]) for story in stories if story["aired_at"])
    first, last = min(days, default=date.min).toordinal(), max(days, default=date.min).toordinal()
    x = Scale(first - 0.5, last + 0.5, 0, 100)
    left_out = max(0, len(stories) - STORIES_SHOWN)
    return {
        "label": stories[0]["label"],
        "language": stories[0]["language"],
        "count": len(stories),
        "programs": len({story["program_id"] for story in stories}),
        "days": [(day, count, x(day.toordinal()), count / max(days.values())) for day, count in sorted(days.items())],
        "stories": [stories[0], *stories[1 + left_out :]],
        "left_out": left_out,
    }
