"""A program's text as arrays: folded characters, and the units (Chinese characters, other words) that they form."""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from storyseg.arrays import HASH_FACTOR, Ints, compiled, look_up
from storyseg.languages.derived import kept_on_disk

HAN_FIRST, HAN_LAST = 0x3400, 0x9FFF
HIRAGANA, KATAKANA = (0x3041, 0x309F), (0x30A1, 0x30FF)
# The class HAN also holds the other scripts that are written without spaces: kana, Thai and Lao, Burmese, Khmer.
_UNSPACED = ((HAN_FIRST, HAN_LAST), HIRAGANA, KATAKANA, (0xE01, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF))
SPACE, OTHER, LETTER, DIGIT, HAN, STOP, PERIOD, COMMA, CLOSER, APOSTROPHE = range(10)
_PLANE = 0x10000
_HASH_MASK = (1 << 62) - 1
_WIDE_PUNCTUATION = tuple(map(ord, "。！？，、；：」』）》"))  # these bring their own space
_WIDE_IN_CHINESE = tuple(map(ord, "”…"))  # and so do these, after Chinese


class Units(NamedTuple):
    """The smallest spoken pieces. A Chinese character's id is its code point, a word's a hash of its letters."""

    ids: Ints
    offsets: Ints
    lengths: Ints


class Joined(NamedTuple):
    text: str
    characters: Ints  # code points
    offsets: Ints  # where each utterance starts, followed by the text's length
    lengths: Ints  # of the utterances, without the space after each


def join_utterances(texts: list[str]) -> Joined:
    text, lengths = " ".join([*texts, ""]), np.fromiter(map(len, texts), np.int64, len(texts))
    offsets = _close_up(characters := encode(text), lengths)
    characters = characters[: offsets[-1]]
    return Joined(text if len(characters) == len(text) else decode(characters), characters, offsets, lengths)


@compiled
def _close_up(characters: Ints, lengths: Ints) -> Ints:
    """Takes out the spaces that follow wide punctuation."""
    offsets, start = np.zeros(len(lengths) + 1, np.int64), 0
    for utterance in range(1, len(offsets)):
        end = last = start + lengths[utterance - 1]
        while last > start and characters[last - 1] in _WIDE_IN_CHINESE:
            last -= 1
        wide = last > start and (
            characters[last - 1] >= ord("、") if last < end else characters[last - 1] in _WIDE_PUNCTUATION
        )
        offsets[utterance] = offsets[utterance - 1] + end - start + (not wide)
        if offsets[utterance - 1] < start:
            source, target = characters[start:], characters[offsets[utterance - 1] : offsets[utterance]]
            for at in range(len(target)):
                target[at] = source[at]
        start = end + 1
    return offsets


def encode(text: str) -> Ints:
    """Code points, which may be written to."""
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def decode(characters: Ints) -> str:
    return str(characters.data, "utf-32-le", "surrogatepass")


def fold(text: str) -> Ints:
    return fold_characters(encode(text))


def fold_characters(characters: Ints) -> Ints:
    """Code points in lower case, half width and Simplified script: one for each character, so offsets hold."""
    return look_up(_character_tables()[0], characters)


def unfold(codes: Ints) -> str:
    """Folded code points as a string."""
    return codes.tobytes().decode("utf-16-le")


def classify(codes: Ints) -> Ints:
    """The class of each folded character."""
    return look_up(_character_tables()[1], codes)


def find_units(codes: Ints, classes: Ints) -> Units:
    ids, (offsets, lengths) = np.empty(len(codes), np.int64), np.empty((2, len(codes)), np.int32)
    count = _scan_units(codes, classes, ids, offsets, lengths)
    return Units(ids[:count].copy(), offsets[:count].copy(), lengths[:count].copy())


def unit_ids(text: str) -> Ints:
    codes = fold(text)
    return find_units(codes, classify(codes)).ids


@compiled
def _scan_units(codes: Ints, classes: Ints, ids: Ints, offsets: Ints, lengths: Ints) -> int:
    count = at = 0
    while at < len(codes):
        first, digest = at, np.int64(codes[at])
        at += 1
        if LETTER <= classes[first] <= DIGIT:
            digest = np.int64(0)
            at = first
            while at < len(codes) and (
                LETTER <= classes[at] <= DIGIT
                or (classes[at] == APOSTROPHE and at + 1 < len(codes) and classes[at + 1] == LETTER)
            ):
                # Numbers of one length are alike: the form of a date or a sum is what repeats.
                digest = (digest + (48 if classes[at] == DIGIT else codes[at])) * HASH_FACTOR & _HASH_MASK
                digest ^= digest >> 29
                at += 1
        elif classes[first] != HAN:
            continue
        ids[count], offsets[count], lengths[count] = digest, first, at - first
        count += 1
    return count


@cache
@kept_on_disk("opencc")
def _character_tables() -> tuple[Ints, Ints]:
    return _fold_table(), _class_table()


def _fold_table() -> Ints:
    import opencc

    table = np.arange(_PLANE, dtype=np.uint16)
    table[0xD800:0xE000] = table[-1] = 0xFFFD  # characters past the basic plane are clipped to the last entry
    han = "\n".join(map(chr, range(HAN_FIRST, HAN_LAST + 1)))
    simplified = np.frombuffer(opencc.OpenCC("t2s").convert(han).encode("utf-32-le"), np.uint32)[::2]
    table[HAN_FIRST : HAN_LAST + 1] = np.where(simplified < _PLANE, simplified, table[HAN_FIRST : HAN_LAST + 1])
    for code in (*range(0x590), *range(0x1E00, 0x2000), 0x3000, *range(0xFF01, 0xFF65)):
        folded = unicodedata.normalize("NFKC", chr(code)).lower()
        table[code] = ord(folded) if len(folded) == 1 else code
    table[[ord("’"), ord("‘")]] = ord("'")
    return table


def _class_table() -> Ints:
    characters = np.arange(_PLANE, dtype=np.uint32).view("U1")
    table = np.full(_PLANE, OTHER, np.uint8)
    table[np.strings.isalpha(characters)] = LETTER
    table[np.strings.isspace(characters)] = SPACE
    table[[code for code in range(0x300, 0x1800) if unicodedata.category(chr(code))[0] == "M"]] = LETTER  # vowel signs
    for first, last in _UNSPACED:
        table[first : last + 1][table[first : last + 1] == LETTER] = HAN
    table[HAN_FIRST : HAN_LAST + 1] = HAN
    for members, kind in (
        ("0123456789", DIGIT),
        ("。!?؟۔।።။។", STOP),
        (".", PERIOD),
        (",、;:،؛", COMMA),
        ('"”」』)]》】', CLOSER),
        ("'", APOSTROPHE),
    ):
        table[[ord(member) for member in members]] = kind
    return table
