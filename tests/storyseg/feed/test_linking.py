import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyseg.feed import topics
from storyseg.feed.linking import MIN_SIMILARITY, link, vectorise

TERMS = pa.list_(pa.struct({"term": pa.string(), "weight": pa.float64()}))
stories = st.dictionaries(st.sampled_from("abcdefghijkl"), st.floats(0.1, 1), min_size=1, max_size=4)


def column(terms):
    return pa.array([[{"term": term, "weight": weight} for term, weight in each.items()] for each in terms], TERMS)


def cosine(first, second):
    product = sum(weight * second.get(term, 0) for term, weight in first.items())
    return product / np.linalg.norm(list(first.values())) / np.linalg.norm(list(second.values()))


@given(st.lists(stories, min_size=1, max_size=6), st.lists(st.tuples(stories, st.integers(0, 3)), max_size=8))
def test_a_group_joins_the_topic_with_the_highest_mean_cosine(new, live):
    numbers = np.array([topic for _, topic in live], np.int32)
    links = link(vectorise(column(new)), vectorise(column([terms for terms, _ in live])), numbers)
    for story, first, topic, score in zip(new, *links, strict=True):
        group = [terms for terms, other in zip(new, links.groups, strict=True) if other == first]
        members = {number: [terms for terms, own in live if own == number] for number in set(numbers)}
        means = {number: np.mean([cosine(a, b) for a in group for b in each]) for number, each in members.items()}
        assert means.get(topic, MIN_SIMILARITY) == pytest.approx(max([MIN_SIMILARITY, *means.values()]), abs=1e-5)
        assert score == pytest.approx(np.mean([cosine(story, other) for other in members.get(topic, group)]), abs=1e-5)


def test_case_and_script_do_not_part_a_topic():
    vectors = vectorise(column([{"NIGER": 1, "颱風": 1}, {"Niger": 1, "台风": 1}, {"ferry": 1}]))
    links = link(vectors, vectorise(column([])), np.zeros(0, np.int32))
    assert links.groups.tolist() == [0, 0, 2]
    assert links.scores == pytest.approx(1)


def test_filler_gets_no_row():
    table = {"story_id": ["a", "b", "c"], "program_id": ["p"] * 3, "story_index": [0, 1, 2]}
    table |= {"aired_at": pa.nulls(3, pa.string()), "kind": ["non_story", "story", "story"]}
    rows = topics.unlinked_rows(pa.table(table | {"terms": column([{"a": 1}, {"a": 1}, {}])}))
    assert rows["story_id"].to_pylist() == ["b"]


def test_the_window_is_bounded_and_keeps_the_nearest_days(monkeypatch):
    days = np.array([60, 70, 99, 99, 103, 131, topics.UNDATED], np.int32)
    assert topics.window(days, 100, 131).tolist() == [1, 2, 3, 4, 6]
    assert topics.window(days, topics.UNDATED, 131).tolist() == [4, 5, 6]
    monkeypatch.setattr(topics, "WINDOW_STORIES", 1)
    assert topics.window(days, 100, 131).tolist() == [3]
