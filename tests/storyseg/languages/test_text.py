import re
from itertools import accumulate

from hypothesis import given, settings
from hypothesis import strategies as st

from storyseg.languages.text import join_utterances


@settings(deadline=None)
@given(st.lists(st.text("a 台。，」”….😀", max_size=5), max_size=6))
def test_utterances_are_parted_by_a_space_unless_wide_punctuation_brings_one(texts):
    pieces = [text if re.search("([。，」]|[台。，」😀][”…]+)$", text) else text + " " for text in texts]
    text, characters, offsets, _ = join_utterances(texts)
    assert text == "".join(pieces) == "".join(map(chr, characters))
    assert offsets.tolist() == list(accumulate(map(len, pieces), initial=0))
