import numpy as np
import pytest

from storyseg.analysis.document import analyse, pack, unpack
from storyseg.settings import Settings
from tests.storyseg.support import analysed, corpus, newscast, spellings, spoken, texts_of

FOREIGN = {
    "es": "El gobierno anunció ayer que la nueva ley entrará en vigor el próximo mes, y los sindicatos no "
    "están de acuerdo con el plan.",
    "fr": "Le gouvernement a annoncé hier que la nouvelle loi sur les transports entrera en vigueur le mois "
    "prochain, mais les syndicats ne sont pas d'accord.",
    "de": "Die Regierung hat gestern angekündigt, dass das neue Gesetz im nächsten Monat in Kraft tritt, aber die "
    "Gewerkschaften sind dagegen.",
    "nl": "De regering heeft gisteren gezegd dat de nieuwe wet in mei ingaat, maar de bonden zijn tegen.",
    "ro": "Guvernul are un plan nou, dar nu are bani pentru el, iar ministrul are nevoie de mai mult timp.",
    "ja": "政府は昨日、新しい法律が来月から施行されると発表しましたが、労働組合は反対しています。",
    "ja headlines": "政府、新法案を閣議決定。首相は記者会見で経済対策の早期実施を表明。",
    "yue": "天文台話聽日會落大雨，佢哋叫市民唔好去海邊，學校嘅課程都要暫停。",
    "ko": "정부는 어제 새 법이 다음 달부터 시행된다고 발표했지만 노동조합은 이에 반대하고 있습니다.",
    "fa": "دولت دیروز اعلام کرد که قانون جدید از ماه آینده اجرا می‌شود اما اتحادیه‌ها با آن مخالف هستند.",
    "ru": "Правительство вчера объявило, что новый закон вступит в силу в следующем месяце.",
    "th": "รัฐบาลประกาศเมื่อวานนี้ว่ากฎหมายใหม่จะมีผลบังคับใช้ในเดือนหน้า",
    "hi": "सरकार ने कल घोषणा की कि नया कानून अगले महीने से लागू होगा।",
}


@pytest.mark.parametrize("language", FOREIGN)
def test_any_language_gets_its_code_and_terms(language):
    document = analysed(FOREIGN[language])
    assert document.language == language.split()[0]
    assert spellings(document) or language == "th"  # one long phrase


@pytest.mark.parametrize(
    ("language", "term", "function_word"),
    [("es", "sindicatos", "los"), ("ja", "労働組合", "から"), ("hi", "सरकार", "की"), ("ko", "노동조합은", "새")],
)
def test_terms_are_whole_content_words(language, term, function_word):
    terms = spellings(analysed(FOREIGN[language], language))
    assert term in terms
    assert function_word not in terms


@pytest.mark.parametrize("stated", [None, "zh", "en"])
def test_each_stretch_is_analysed_as_it_would_be_alone(stated):
    stretches = [
        texts_of(newscast("a", language="zh")),
        texts_of(newscast("b")),
        [FOREIGN["es"], FOREIGN["es"][3:]] * 8,
    ]
    stretches[2] = [f"{text} Son {'casi ' * (index % 3)}las {index}." for index, text in enumerate(stretches[2])]
    document = unpack(pack(analysed([text for texts in stretches for text in texts], stated)))
    assert document.language == (stated or document.language)
    for part, texts, language in zip(document.parts(), stretches, ("zh", "en", "es"), strict=True):
        alone = analysed(texts)
        assert part.language == language
        assert np.array_equal(part.offsets, alone.offsets)
        assert np.array_equal(part.terms, alone.terms)
        assert np.array_equal(part.roles, alone.roles)


def test_a_short_clip_in_another_language_is_no_stretch():
    texts = texts_of(newscast("a", language="zh"))
    texts[20:20] = texts_of(newscast("b"))[:3]
    assert len(analysed(texts).parts()) == 1


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("你好", "zh"),
        ("颱風昨天登陸。", "zh"),
        ("苹果公司发布了 iPhone 15 Pro Max 和 Apple Watch Ultra。", "zh"),
        ("上证指数 3021.55 12.30 0.41 深证成指 9870.12 35.60 0.36 恒生 17651.15 120.38 0.69", "zh"),
        ("日本动画《となりのトトロ》今天在北京重新上映，很多观众带着孩子来到影院。", "zh"),
        ("Hello.", "en"),
        ("GOOD EVENING", "en"),
        ("Beyoncé wins again.", "en"),
        ("Storm hits coast, thousands flee, power lines down, schools shut, more rain expected", "en"),
        ("The sign said 欢迎光临, which means welcome, and the crowd went in.", "en"),
        ("He said no pasa nada, amigo, and that was the end of the interview with the coach.", "en"),
        ("Arsenal 2 Chelsea 1, Everton 0 Fulham 0, Brentford 3 Burnley 1, Leeds 2 Wolves 2", "en"),
    ],
)
def test_short_and_mixed_texts_are_accepted(text, language):
    assert analysed(text).language == language


@pytest.mark.parametrize(("name", "language"), [("xwlb-noisy/dev", "zh"), ("cankao/dev", "zh"), ("cnn/dev", "en")])
def test_real_excerpts_are_recognised(name, language):
    texts = texts_of(corpus(name, 1)[0])
    assert {analysed(texts[first : first + 20]).language for first in range(0, len(texts) - 20, 20)} == {language}


def test_a_programs_own_language_overrules_the_setting_which_overrules_detection():
    assert analysed(FOREIGN["es"], "en").language == "en"
    assert analyse(spoken(["你好"]), Settings(language="en")).language == "en"
    assert analyse(spoken(["你好"], language="zh"), Settings(language="en")).language == "zh"
    assert analysed("Bonjour.", "fr").language == "fr"
