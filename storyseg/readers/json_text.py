"""Parsing JSON, with the liberties that its writers take."""

import re
from collections.abc import Callable

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.readers import limits
from storyseg.readers.source_file import CUT_OFF, LineError

_STRING_OR_NAN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|-?(?:NaN|Infinity)', re.DOTALL)
_CONTROL = re.compile(rb"[\x01-\x1f]")
_FAULT = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")


def parse[T](data: bytes, decode: Callable[[bytes], T]) -> T:
    """Call a msgspec decoder. A `ValidationError` is left to the caller, and any other fault is put in plain words."""
    try:
        try:
            return decode(data)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # Python writes NaN, and scripts that print their JSON leave tabs and line breaks unescaped.
            return decode(_STRING_OR_NAN.sub(_standard, data))
    except msgspec.ValidationError:
        raise
    except RecursionError:
        raise UnusableInputError(f"over the limit of {limits.NESTING} levels of nesting") from None
    except msgspec.DecodeError as error:
        fault = _FAULT.match(str(error))
        if fault is None:
            reason = f"{CUT_OFF} inside a value" if "truncated" in str(error) else error
            raise LineError(data.rstrip().count(b"\n") + 1, f"not valid JSON: {reason}") from None
        before = data[: int(fault[2])].decode(errors="replace")
        column = len(before) - before.rfind("\n")
        raise LineError(before.count("\n") + 1, f"not valid JSON: {fault[1]} at column {column}") from None


def _standard(token: re.Match[bytes]) -> bytes:
    if not token[0].startswith(b'"'):
        return b"null"
    return _CONTROL.sub(lambda control: b"\\u%04x" % control[0][0], token[0])
