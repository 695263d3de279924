import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import storyseg
from storyseg.analysis.document import analyse
from storyseg.feed.naming import name_stories
from storyseg.fitting.background import Background
from storyseg.passes import finish
from storyseg.program import Program, Utterance
from storyseg.settings import Settings
from tests.support import ROOT

COUP = [
    "Soldiers in Niger have announced a coup after surrounding the palace of the elected president early on Wednesday.",
    "Our West Africa correspondent Tamsin Okoro has the details.",
    "The coup leaders have closed Niger's borders and set a curfew.",
    "The African Union condemned the coup, and the African Union will meet on Friday.",
    "Tamsin Okoro reporting.",
]
FERRY = ["Ferry crews have ended their strike.", "The ferry sails again on Monday.", "Crews won a rise in pay."]
CONFERENCE = [
    "各位观众晚上好，欢迎收看本期节目。",
    "中央经济工作会议在北京举行。",
    "中央经济工作会议总结了今年的经济形势，部署了明年的任务。",
    "代表们认为，中央经济工作会议提振了市场信心。",
    "本台记者王晓燕报道。",
]
TYPHOON = ["台风今天凌晨在青岚登陆，沿海渡轮全部停航。", "台风带来暴雨，气象台发布了红色预警。"]


def terms_and_titles(document, edges, background):
    terms, titles = finish(name_stories(document, edges, background))
    return terms.by_story(), titles


def named(*stories, language=None):
    """Each story's terms and title, with nothing known of the show."""
    program = Program("p", [Utterance(text) for story in stories for text in story], language)
    document = analyse(program, Settings())
    starts = document.transcript.utterance_offsets[np.cumsum([0, *map(len, stories)])]
    return list(zip(*terms_and_titles(document, document.offsets.searchsorted(starts), Background()), strict=True))


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    "opening", [[], ["Hello and welcome to the evening news."], ["Our reporter in Niger is next."]]
)
def test_a_story_is_named_by_its_event_and_not_by_its_reporter(case, opening):
    (terms, title), _ = named([case(text) for text in opening + COUP], list(map(case, FERRY)))
    terms = [term.lower() for term in terms]
    assert {"niger", "coup", "african union"} <= set(terms[:5])
    assert not any(word in term for term in terms for word in ("tamsin", "okoro", "'s", "correspondent"))
    assert title.lower() == "soldiers in niger have announced a coup"


@pytest.mark.parametrize("script", [{}, str.maketrans("经济会议举总结务认为场记报欢", "經濟會議舉總結務認為場記報歡")])
def test_a_chinese_name_stays_whole(script):
    (terms, title), (other_terms, other_title) = named([text.translate(script) for text in CONFERENCE], TYPHOON)
    assert "中央经济工作会议".translate(script) in list(terms)[:5]
    assert not any("王" in term for term in terms)
    assert title == "中央经济工作会议在北京举行".translate(script)
    assert "台风" in next(iter(other_terms)) and other_title.startswith("台风今天凌晨在青岚登陆")


@pytest.mark.parametrize(
    "opening",
    [">> Reporter: Ferry", "JANE DOE, HARBOUR NEWS: Ferry", "[MUSIC] Ferry", "Well, ferry", "Good evening. Now ferry"],
)
def test_labels_notes_and_openers_are_no_part_of_a_title(opening):
    ((terms, title),) = named([FERRY[0].replace("Ferry", opening), *FERRY[1:]])
    assert title.lower() == "ferry crews have ended their strike"
    assert not {"reporter", "jane", "doe", "music", "evening"} & {term.lower() for term in terms}


@pytest.mark.parametrize("copies", [3, 8])
def test_a_recognisers_loop_is_no_title(copies):
    ((terms, title),) = named(["松果频道提供字幕"] * copies + ["青岚港渡轮今天恢复运营", "船员将在周五全部返岗"])
    assert "渡轮" in title and "松果" not in title + "".join(terms)


@pytest.mark.parametrize("rest", ["11月19日，青岚银行发布了财报。", "根据晚报的报道，青岚银行发布了财报。"])
def test_a_spoken_headline_is_parted_from_the_report_that_it_runs_into(rest):
    ((_, title),) = named([f"青岚银行第三季度利润大幅增长{rest}", "利润增长主要来自贷款业务。"])
    assert title == "青岚银行第三季度利润大幅增长"


def test_quotes_and_signs_are_kept():
    assert named(["《渡轮安全管理条例》今天正式发布。"])[0][1] == "《渡轮安全管理条例》今天正式发布"
    assert named(["Ferry fares will rise by 12%."])[0][1] == "Ferry fares will rise by 12%"


def test_a_language_without_a_lexicon_and_a_bilingual_program():
    flood = [
        "Das Hochwasser hat die Altstadt von Passau überflutet.",
        "In Passau steigt das Hochwasser weiter, und die Feuerwehr ist im Einsatz.",
        "Das Hochwasser soll erst am Freitag sinken.",
    ]
    strike = ["Die Lokführer streiken seit dem Morgen.", "Die Bahn will mit den Lokführern verhandeln."]
    (terms, title), _ = named(flood, strike, language="de")
    assert set(list(terms)[:2]) == {"Hochwasser", "Passau"}
    assert title == flood[0].rstrip(".")
    english, chinese = named(COUP + FERRY, CONFERENCE + TYPHOON)
    assert "coup" in english[1] and "中央经济工作会议" in chinese[0]


PIECES = [
    *"台风登陆的月日《》“”（）[]，。、：:.?'-$%>♪ 1",
    " ferry ",
    "Niger's ",
    " and ",
    " reports",
    "I'm ",
    "Jane Doe",
]


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=30).map("".join), min_size=1, max_size=5), st.data()
)
def test_any_text_gets_a_title_and_terms_of_its_own(texts, data):
    language = data.draw(st.sampled_from(["zh", "en", "de", "ja"]))
    document = analyse(Program("p", [Utterance(text) for text in [*texts, "x"]], language), Settings())
    edges = np.array(sorted({0, document.size, *data.draw(st.sets(st.integers(0, document.size)))}))
    offsets = document.offsets[edges]
    for terms, title, start, end in zip(
        *terms_and_titles(document, edges, Background()), offsets, offsets[1:], strict=False
    ):
        text = document.transcript.text[start:end]
        assert title and title in text
        assert all(term in text for term in terms)
        assert list(terms.values()) == sorted(terms.values(), reverse=True)
        assert not terms or math.hypot(*terms.values()) == pytest.approx(1, abs=0.01)


def test_a_word_that_runs_across_a_boundary_brings_no_text_of_the_next_story():
    document = analyse(Program("p", [Utterance(text) for text in ["《", "台", "台《台台", "x"]], "zh"), Settings())
    assert terms_and_titles(document, np.array([0, 1, document.size]), Background())[1][0].strip() == "台"


def test_a_sign_off_looped_over_the_opening_music_is_no_title():
    stories = storyseg.segment(ROOT / "tests/storyseg/readers/faults/whisper-loop-becomes-title.srt")
    assert ["松果" in story.title for story in stories] == [False]


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize("address", ["Tamsin, what happened?", "What happened, Tamsin?", "Thanks Tamsin."])
def test_someone_who_is_spoken_to_names_no_story(case, address):
    story = ["Tamsin Okoro is watching the ferry strike.", address, *FERRY]
    (terms, title), _ = named(list(map(case, story)), list(map(case, COUP[:1])))
    assert not {"tamsin", "okoro"} & set(" ".join([*terms, title]).lower().split())


def test_a_place_before_or_after_a_comma_is_not_spoken_to():
    ((terms, _),) = named(["A ferry sank off Halifax, Canada.", "Iceland, Norway and Denmark sent ships."])
    assert {"Halifax", "Canada", "Iceland"} <= set(terms)


def test_a_name_keeps_a_first_word_that_reads_as_an_adverb():
    story = ["TROOPS HAVE ENTERED SOUTH OSSETIA.", "PEOPLE ARE FLEEING SOUTH OSSETIA BY ROAD."]
    (terms, _), _ = named(story, FERRY)
    assert "SOUTH OSSETIA" in list(terms)[:5]
