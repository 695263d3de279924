import itertools

import numpy as np

from storyseg.methods.fused import markers
from tests.storyseg.support import analysed


def keys_by_sentence(texts):
    keys, bounds = markers.find_markers(analysed(texts))
    return [set(own.tolist()) for own in np.split(keys, bounds[1:-1])]


def test_names_and_numbers_count_as_one_word_each():
    first, second, third = keys_by_sentence(
        ["Thanks, Okonkwo, at 9.", "Thanks, Lindqvist, at 11.", "Thanks, folks, at 9."]
    )
    assert first == second != third


def test_no_chinese_phrase_is_longer_than_four_characters():
    first, second = keys_by_sentence(["今天天气晴朗温暖。", "今天天气晴朗寒冷。"])
    opening = [{key for key in keys if key & 3 == markers.FIRST} for keys in (first, second)]
    assert opening[0] == opening[1] != set()


def test_a_learned_opener_scores_where_it_opens_and_not_elsewhere():
    texts = ["Turning now to the harbour.", "The ships are late.", "They say the tide is turning now."] * 40
    endings = map("".join, itertools.product("bdfgkl", "aeiou", "mnprs"))  # so that the text is no recogniser's loop
    document = analysed([f"{text[:-1]} {ending}." for text, ending in zip(texts, endings, strict=False)], "en")
    assert document.size == len(texts)  # or there would be more targets than sentences
    found = markers.find_markers(document)
    targets = np.zeros((len(texts), 2), np.float32)
    targets[::3, 0], targets[:, 1] = 1, np.nan
    known = np.full(markers.SLOTS, -1, np.int32)
    known[markers.slots_of(found.keys)] = found.keys
    table = markers.learn_markers([(found.only(known), targets, 1.0)], known)
    scores = markers.marker_scores(
        markers.find_markers(analysed(["Turning now to sport.", "Leaves are turning now."])), table
    )
    assert scores[0, markers.OPENS] > 0.3 > 0 > scores[1, markers.OPENS]
    assert not scores[:, markers.FILLER].any()
