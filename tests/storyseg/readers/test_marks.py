import pytest

from storyseg.program import Utterance
from storyseg.readers.marks import remove_tags

INVISIBLE = [*range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x2065), *range(0x2066, 0x206A), 0xFEFF]


@pytest.mark.parametrize("text", ["the ferry", "“渡轮”—…", "ferry 𠮷", "“渡轮”—𠮷" * 300], ids=len)
def test_each_invisible_character_goes_and_nothing_else(text):
    assert not remove_tags([Utterance(text)], text)
    for code in INVISIBLE:
        utterance = Utterance(text[:2] + chr(code) + text[2:])
        assert remove_tags([utterance], utterance.text) and utterance.text == text
