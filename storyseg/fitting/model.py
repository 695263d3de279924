"""A fitted model, and its file: JSON, with arrays as compressed little-endian bytes."""

import base64
import hashlib
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, BinaryIO

import msgspec
import numpy as np

from storyseg.analysis.document import Document
from storyseg.errors import ModelError, StorysegError, UsageError
from storyseg.fitting.background import Background
from storyseg.fitting.groups import Group, groups_of
from storyseg.fitting.method import Parameters
from storyseg.settings import Settings

FORMAT, FORMAT_VERSION = "storyseg-model", 1


@dataclass(frozen=True)
class LanguageModel:
    programs: int
    background: Background
    groups: dict[Group, Parameters]  # always holds the pooled fit, `Group()`


@dataclass(frozen=True)
class Model:
    settings: Settings
    programs: int  # how many it was fitted on
    labelled: int  # how many of those had labels
    languages: dict[str, LanguageModel]

    def parameters_for(self, document: Document) -> Parameters:
        fitted = self.languages[document.language].groups
        return next(fitted[group] for group in groups_of(document.program.series, document.duration) if group in fitted)

    def with_settings(self, language: str | None = None, story_length: float | None = None) -> Model:
        """The same fit, under the settings that can change after fitting. None leaves a setting as it is."""
        settings = msgspec.structs.replace(
            self.settings,
            language=language or self.settings.language,
            story_length=story_length or self.settings.story_length,
        )
        return self if settings == self.settings else replace(self, settings=settings)

    @cached_property
    def model_id(self) -> str:
        """A digest of the content, which also shows when a file is damaged."""
        return _digest(self._content)

    def to_bytes(self) -> bytes:
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "model_id": self.model_id}
        return msgspec.json.encode(header | self._content) + b"\n"

    @classmethod
    def from_bytes(cls, data: bytes) -> Model:
        try:
            content = msgspec.json.decode(data, type=dict[str, Any])
            if content.pop("format", None) != FORMAT:
                raise ModelError("not a storyseg model")
            if (version := content.pop("format_version")) != FORMAT_VERSION:
                raise ModelError(f"the model has format version {version}: upgrade storyseg to read it")
            if content.pop("model_id") != _digest(content):
                raise ModelError("the model is damaged: its content does not match its id")
            model = cls(
                msgspec.convert(content["settings"], Settings),
                content["programs"],
                content["labelled"],
                {code: _language_model(decode_arrays(fit)) for code, fit in content["languages"].items()},
            )
        except ModelError:
            raise
        except (msgspec.MsgspecError, StorysegError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise ModelError(f"the model is damaged, or not a storyseg model: {error}") from None
        # Keep the stored form, and so the id, even where another zlib would compress the arrays differently.
        model.__dict__["_content"] = content
        return model

    @cached_property
    def _content(self) -> dict[str, Any]:
        languages = {
            code: {
                "programs": language.programs,
                "background": {"passages": language.background.passages, "counts": language.background.counts},
                "groups": [group._asdict() | {"parameters": fit} for group, fit in language.groups.items()],
            }
            for code, language in self.languages.items()
        }
        content = {"settings": self.settings, "programs": self.programs, "labelled": self.labelled}
        return msgspec.to_builtins(content | {"languages": languages}, enc_hook=encode_array)


def check_replaceable(stream: BinaryIO, path: str) -> None:
    """Refuses a file that holds anything but a model: a slip such as saving to `transcripts.jsonl` must not cost it."""
    if (start := stream.read(256)) and FORMAT.encode() not in start:
        raise UsageError(f"{path} exists and is not a model: remove it, or choose another name")


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()[:16]


def _language_model(content: dict[str, Any]) -> LanguageModel:
    groups = {Group(group["series"], group["length"]): group["parameters"] for group in content["groups"]}
    return LanguageModel(content["programs"], Background(**content["background"]), groups)


def encode_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    stored = array.astype(array.dtype.newbyteorder("<"), copy=False)
    data = base64.b64encode(zlib.compress(stored.tobytes(), 1)).decode()
    return {"dtype": stored.dtype.str, "shape": list(stored.shape), "zlib_base64": data}


def decode_arrays(value: Any) -> Any:
    if isinstance(value, list):
        return [decode_arrays(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "zlib_base64" in value:
        data = bytearray(zlib.decompress(base64.b64decode(value["zlib_base64"])))
        return np.frombuffer(data, value["dtype"]).reshape(value["shape"])
    return {key: decode_arrays(item) for key, item in value.items()}
