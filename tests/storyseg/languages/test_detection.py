import pytest

from storyseg.analysis.document import analyse
from storyseg.errors import UnusableInputError
from storyseg.settings import Settings
from tests.storyseg.support import analysed, corpus, spoken, texts_of

FOREIGN = {
    "Spanish": "El gobierno anunció ayer que la nueva ley entrará en vigor el próximo mes, y los sindicatos no "
    "están de acuerdo con el plan.",
    "French": "Le gouvernement a annoncé hier que la nouvelle loi sur les transports entrera en vigueur le mois "
    "prochain, mais les syndicats ne sont pas d'accord.",
    "German": "Die Regierung hat gestern angekündigt, dass das neue Gesetz im nächsten Monat in Kraft tritt, aber die "
    "Gewerkschaften sind dagegen.",
    "Dutch": "De regering heeft gisteren gezegd dat de nieuwe wet in mei ingaat, maar de bonden zijn tegen.",
    "Romanian": "Guvernul are un plan nou, dar nu are bani pentru el, iar ministrul are nevoie de mai mult timp.",
    "Japanese": "政府は昨日、新しい法律が来月から施行されると発表しましたが、労働組合は反対しています。",
    "Japanese headlines": "政府、新法案を閣議決定。首相は記者会見で経済対策の早期実施を表明。",
    "Korean": "정부는 어제 새 법이 다음 달부터 시행된다고 발표했지만 노동조합은 이에 반대하고 있습니다.",
    "Farsi": "دولت دیروز اعلام کرد که قانون جدید از ماه آینده اجرا می‌شود اما اتحادیه‌ها با آن مخالف هستند.",
    "Russian": "Правительство вчера объявило, что новый закон вступит в силу в следующем месяце.",
    "Thai": "รัฐบาลประกาศเมื่อวานนี้ว่ากฎหมายใหม่จะมีผลบังคับใช้ในเดือนหน้า",
    "Hindi": "सरकार ने कल घोषणा की कि नया कानून अगले महीने से लागू होगा।",
}


@pytest.mark.parametrize("language", FOREIGN)
def test_a_third_language_is_rejected(language):
    with pytest.raises(UnusableInputError, match="unsupported language"):
        analysed(FOREIGN[language])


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
    assert analysed(FOREIGN["Spanish"], "en").language == "en"
    assert analyse(spoken(["你好"]), Settings(language="en")).language == "en"
    assert analyse(spoken(["你好"], language="zh"), Settings(language="en")).language == "zh"
    with pytest.raises(UnusableInputError, match="unsupported language 'fr'"):
        analysed("Bonjour.", "fr")
