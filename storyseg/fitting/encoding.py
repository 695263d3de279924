"""How models and fits are stored: JSON, with arrays as compressed little-endian bytes."""

import base64
import hashlib
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np

from storyseg.errors import ModelError, UsageError

# Format 1 used zlib, which is several times slower on tables that are mostly zeros.
_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {"zstd_base64": zstd.decompress, "zlib_base64": zlib.decompress}
_DAMAGE = (
    msgspec.MsgspecError,
    UsageError,
    KeyError,
    TypeError,
    ValueError,
    RecursionError,
    zlib.error,
    zstd.ZstdError,
)


def canonical(content: Any) -> bytes:
    """The same bytes for the same content, whatever a JSON formatter did to the file."""
    return msgspec.json.encode(content, order="sorted")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ModelError(f"the model is damaged, or not a storyseg model: {error}") from None


def check_digest(data: bytes, expected: str) -> None:
    if digest(data) != expected:
        raise ModelError("the model is damaged: its content does not match its id")


def encode_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    stored = array.astype(array.dtype.newbyteorder("<"), copy=False)
    data = base64.b64encode(zstd.compress(stored.tobytes(), 1)).decode()
    return {"dtype": stored.dtype.str, "shape": list(stored.shape), "zstd_base64": data}


def decode_arrays(value: Any) -> Any:
    if isinstance(value, list):
        return [decode_arrays(item) for item in value]
    if not isinstance(value, dict):
        return value
    for key in value.keys() & _DECOMPRESSORS:
        data = bytearray(_DECOMPRESSORS[key](base64.b64decode(value[key])))
        return np.frombuffer(data, value["dtype"]).reshape(value["shape"])
    return {key: decode_arrays(item) for key, item in value.items()}
