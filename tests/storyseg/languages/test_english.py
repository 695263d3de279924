import pytest

from storyseg.languages import english
from tests.storyseg.support import analysed, spellings

REPORT = "Russian miners told the BBC that acidic rivers in Wales weren't the Government's fault. Prices rose in May."


def ids(text, **settings):
    return analysed(text, "en", **settings).terms.ids.tolist()


def test_terms_are_the_nouns():
    text = "The angry farmers quickly sold 300 cows to a bank, and then they went away."
    assert spellings(analysed(text)) == ["farmers", "cows", "bank"]


@pytest.mark.parametrize(
    "forms",
    [
        "river rivers river's river’s rivers'",
        "child children children's",
        "woman women",
        "city cities",
        "crisis crises",
        "knife knives",
        "acid acidic acids",
        "economy economic economies",
        "president presidential",
        "Russia Russian Russians Russia's",
        "China Chinese",
        "Iraq Iraqi Iraqis",
        "Israel Israeli Israelis",
        "Germany German Germans",
        "Italy Italian",
        "Ukraine Ukrainian Ukrainians",
        "Britain British",
        "Japan Japanese",
        "Canada Canadian",
        "America American Americans",
    ],
)
def test_forms_of_a_noun_are_one_term(forms):
    found = ids(forms)
    assert found == found[:1] * len(forms.split())


@pytest.mark.parametrize("pair", ["news new", "Austria Australian", "police policy"])
def test_different_words_are_different_terms(pair):
    found = ids(pair)
    assert found
    assert len(set(found)) == len(found)


@pytest.mark.parametrize("case", [str.upper, str.lower, str.title, str.swapcase])
def test_letter_case_changes_nothing(case):
    plain, cased = analysed(REPORT), analysed(case(REPORT))
    assert len(plain.terms.ids) >= 7
    assert cased.terms.ids.tolist() == plain.terms.ids.tolist()
    assert cased.roles.tolist() == plain.roles.tolist()
    assert cased.offsets.tolist() == plain.offsets.tolist()


@pytest.mark.parametrize("name", ["Zelenskyy", "Beijing", "Italy", "Mohammed", "Boeing", "Wuhan", "Jinping"])
def test_names_are_terms(name):
    assert spellings(analysed(f"They went to {name}.")) == [name]


def test_a_user_dictionary_makes_a_word_a_term_for_that_run_only():
    assert spellings(analysed("They went to Reading.", user_dictionary=("WENT 5 n",)))[0] == "went"
    assert "went" not in spellings(analysed("They went to Reading."))


def test_a_phrase_in_a_user_dictionary_does_not_make_its_first_word_a_term():
    text = "The pilot and the cow."
    assert ids(text, user_dictionary=("The Hague",)) == ids(text)


def test_a_word_means_the_same_whatever_was_read_before():
    def roles(*texts):
        english._lexicon.cache_clear()
        return [analysed(text, "en").roles.tolist() for text in texts]

    first, second = "a1 b2 m1 g7 f16 k2 r2 v8 co2 mp3 3rd 1st", "a9 b9 m9 g9 f99 k9 r9 v9 co9 mp9 9rd 9st"
    assert roles(first, second) == roles(second, first)[::-1]
