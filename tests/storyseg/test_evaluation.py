import importlib.util
from itertools import pairwise

import msgspec
import numpy as np
import pytest
import segeval
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from storyseg.analysis.matching import match, match_closely
from storyseg.errors import UnusableInputError, UsageError
from storyseg.evaluation import evaluate, judge
from storyseg.program import Program, Utterance
from tests.support import shared

quick = settings(max_examples=40, deadline=None, derandomize=True)


def timed(starts, size=20, name="p", **fields):
    utterances = [Utterance("ten chars.", 10.0 * index, 10.0 * index + 10) for index in range(size)]
    return Program(name, utterances, story_starts=starts, **fields)


@st.composite
def cases(draw):
    piece, language = draw(st.sampled_from([("some words, ", "en"), ("今天，新闻 2a。", "zh")]))
    sizes = draw(st.lists(st.integers(1, 20), min_size=1, max_size=30))
    utterances = [Utterance(piece * size) for size in sizes]
    if draw(st.booleans()):
        for index, (utterance, size) in enumerate(zip(utterances, sizes, strict=True)):
            utterance.start, utterance.end = 7.0 * index, 7.0 * index + size / 2
    indices = st.integers(0, len(sizes) - 1)
    stated = draw(st.sampled_from([language, None]))
    program = Program("p", utterances, stated, story_starts=sorted({0} | draw(st.sets(indices))))
    return program, sorted(draw(st.sets(st.tuples(indices, st.sampled_from([0, 0, 4, 8])))) - {(0, 0)})


@pytest.fixture(scope="module")
def yardstick():
    spec = importlib.util.spec_from_file_location("score", shared("score.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@quick
@given(st.lists(cases(), min_size=1, max_size=3))
def test_agrees_with_the_yardstick(yardstick, drawn):
    programs = [msgspec.structs.replace(program, program_id=str(index)) for index, (program, _) in enumerate(drawn)]
    found = {str(index): places for index, (_, places) in enumerate(drawn)}
    expected = yardstick.score(msgspec.to_builtins(programs), found)
    overall = evaluate(programs, found).overall
    assert {name: round(getattr(overall, name), 3) for name in expected} == expected


@quick
@given(st.sets(st.integers(1, 39), min_size=1, max_size=8), st.sets(st.integers(1, 39)))
def test_pk_and_window_diff_agree_with_segeval(true, found):
    overall = evaluate([timed([0, *sorted(true)], 40)], {"p": [(index, 0) for index in found]}).overall
    masses = [[end - start for start, end in pairwise([0, *sorted(cuts), 40])] for cuts in (found, true)]
    probe = round(40 / (len(true) + 1) / 2)
    assert overall.pk == pytest.approx(float(segeval.pk(*masses, window_size=probe)))
    assert overall.window_diff == pytest.approx(float(segeval.window_diff(*masses, window_size=probe)))


@quick
@given(st.sets(st.integers(1, 19), min_size=1, max_size=6), st.sets(st.integers(1, 199), max_size=20), st.data())
def test_cost_agrees_with_a_window_moved_second_by_second(true, found, data):
    starts = [0, *sorted(true)]
    filler = data.draw(st.sets(st.sampled_from(starts), max_size=len(true)))
    news = [max(start for start in starts if 10 * start <= second) not in filler for second in range(200)]
    windows = [
        tuple(any(start < cut < start + 15 for cut in cuts) for cuts in ([10 * index for index in true], found))
        for start in np.arange(0.5, 185)
        if any(news[int(start) : int(start) + 16])
    ]
    miss = np.mean([not cut for across, cut in windows if across])
    false_alarm = np.mean([cut for across, cut in windows if not across] or 0)
    overall = evaluate(
        [timed(starts, non_story_starts=sorted(filler))], {"p": [divmod(second, 10) for second in found]}
    ).overall
    assert overall.tdt_cost == pytest.approx((0.3 * miss + 0.3 * 0.7 * false_alarm) / 0.21)


def test_how_a_break_is_cut_up_costs_nothing():
    program = timed([0, 5, 8, 11, 14], non_story_starts=[5, 8, 11])
    for inside in ([], [(7, 0), (10, 0)]):
        assert evaluate([program], {"p": [(5, 0), *inside, (14, 0)]}).overall.tdt_cost == 0
    assert evaluate([program], {"p": [(5, 0)]}).overall.tdt_cost == pytest.approx(0.5 * 0.3 / 0.21)


@quick
@given(*[st.lists(st.integers(0, 100), max_size=12).map(sorted)] * 2)
def test_matchings_are_as_large_as_any(true, found):
    near = np.abs(np.subtract.outer(true, found)) <= 15
    for pairs in (match(true, found, 15), match_closely(true, found, 15)):
        assert len(pairs) == near[linear_sum_assignment(near, maximize=True)].sum()
        assert all(near[pair] for pair in pairs)
        assert len({i for i, _ in pairs}) == len({j for _, j in pairs}) == len(pairs)


def test_the_nearer_of_two_boundaries_is_the_hit():
    judgement = judge(timed([0, 5, 11, 12]), [(4, 0), (5, 0), (12, 0), (18, 3)])
    assert judgement == ([(5, 0), (12, 0)], [(4, 0), (18, 3)], [(11, 0)])


def test_labels_inside_utterances():
    program = timed([0, 0, 5], story_offsets=[0, 4, 8])
    assert evaluate([program], {"p": [(0, 4), (5, 8)]}).overall.exact_f1 == 1
    assert judge(program, [(4, 0), (7, 0)]) == ([(7, 0)], [(4, 0)], [(0, 4)])


def test_series_missing_and_unlabelled_programs():
    programs = [timed([0, 5], name="a", series="x"), timed([0, 5], name="b"), timed(None, name="c")]
    evaluation = evaluate(programs, {"a": [(5, 0)], "other": [(1, 0)]})
    assert (evaluation.missing, evaluation.unlabelled) == (["b"], ["c"])
    assert {series: scores.recall for series, scores in evaluation.by_series.items()} == {"x": 1, None: 0}
    assert (evaluation.overall.precision, evaluation.overall.recall) == (1, 0.5)
    with pytest.raises(UsageError, match="no reference program has labels"):
        evaluate(programs[2:], {})


def test_placeholder_times_do_not_make_everything_a_hit():
    program = Program("p", [Utterance("word " * 30, 0, 0)] * 10, story_starts=[0, 2])
    assert judge(program, [(8, 0)]).hits == []


@pytest.mark.parametrize("place", [(20, 0), (-1, 0), (3, 11)])
def test_results_of_another_transcript_are_refused(place):
    with pytest.raises(UnusableInputError, match="not the transcript that was segmented"):
        evaluate([timed([0, 5])], {"p": [place]})
