"""Which encoding a file's bytes are in."""

import codecs
from contextlib import suppress

REPLACEMENT = "\ufffd"

# With every encoding allowed, short Chinese files are taken for Korean or Japanese ones.
_CANDIDATES = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp950", "big5hkscs", "cp1252"]


def is_wide(data: bytes) -> bool:
    """Whether this may be UTF-16 or UTF-32, which cannot be cut at ASCII bytes."""
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or data.count(0, 0, 1000) > len(data[:1000]) / 10


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, with U+FFFD for undecodable bytes, and its encoding, which is detected unless it is named."""
    if not encoding and not is_wide(data):
        with suppress(UnicodeDecodeError):
            return data.decode(), "utf-8"
    encoding = encoding or detect_encoding(data)
    return data.decode(encoding, "replace"), encoding


def detect_encoding(data: bytes) -> str:
    if not is_wide(data):
        # charset-normalizer alone garbled 9 of 10 English UTF-8 files with one damaged byte, and takes 0.3 ms for 0.04.
        text = data.decode("utf-8", "replace")
        damaged = text.count(REPLACEMENT)
        if not damaged or len(text) - len(text.encode("ascii", "ignore")) >= 2 * damaged:
            return "utf-8"
        # Among rows of time stamps it misread 1 of 5 half-hour captions in Windows-1252, and none without them.
        data = b"\n".join(line for line in data.splitlines() if not line.isascii())

    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_CANDIDATES).best()
    return codecs.lookup(match.encoding).name if match else "utf-8"


def wrong_encoding(encoding: str) -> str:
    return f"bytes that are not {encoding} (if the file is not damaged, name its encoding with --encoding)"
