"""Choosing a run's settings and model: the one given, the one saved in the folder, or a new fit."""

import argparse
from dataclasses import dataclass
from typing import Any

import msgspec

from pipeline.folder.publishing import OutputFolder
from pipeline.progress import say
from storyseg.errors import ModelError, UsageError
from storyseg.fitting.model import Model
from storyseg.results import Manifest, model_file
from storyseg.settings import Settings, read_user_dictionary
from storyseg.storage import Storage

_MATURE = 1000  # a model that has seen this many programs is refitted only on request
_ADJUSTABLE = ("language", "story_length")  # the settings that can change after fitting


@dataclass
class Choice:
    settings: Settings
    model: Model | None = None  # None: fit one
    fitted_on: int | None = None  # as in the manifest
    why: str = ""  # why there is a new fit

    @property
    def model_id(self) -> str | None:
        return self.model.model_id if self.model else None

    @property
    def refit_at(self) -> int | None:
        if self.model is None or self.fitted_on is None or self.model.programs >= _MATURE:
            return None
        return 2 * self.fitted_on

    def outgrown(self, programs: int) -> Choice:
        why = f"the archive has at least doubled since the saved model was fitted, from {self.fitted_on} to {programs}"
        return Choice(self.settings, why=f"refitting the model: {why} programs")


def stated_settings(args: argparse.Namespace, storage: Storage) -> dict[str, Any]:
    """The settings that the command line names."""
    stated = {name: value for name in Settings.__struct_fields__ if (value := getattr(args, name)) is not None}
    if args.user_dictionary:
        stated["user_dictionary"] = read_user_dictionary(args.user_dictionary, storage.read)
    Settings(**stated)  # checks them
    return stated


def read_model(storage: Storage, path: str) -> Model:
    try:
        return Model.from_bytes(storage.read(path))
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror or error}") from None
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None


def given_model(storage: Storage, path: str, stated: dict[str, Any]) -> Choice:
    if not storage.exists(path):
        raise UsageError(f"the model {path} does not exist")
    model = read_model(storage, path)
    if fixed := [name for name in _differing(model.settings, stated) if name not in _ADJUSTABLE]:
        say(f"warning: {_flags(fixed)} is ignored, since the model has its own")
    return _adjusted(model, stated)


def saved_model(folder: OutputFolder, manifest: Manifest | None, stated: dict[str, Any], refit: bool) -> Choice:
    """Settings that the command line does not name stay as the saved model has them."""
    if manifest is None or manifest.model is None:
        return Choice(Settings(**stated), why="fitting a model on the input")
    try:
        model = read_model(folder.storage, f"{folder.path}/{model_file(manifest.model.model_id)}")
    except ModelError as error:
        if not refit:
            raise ModelError(f"{error} (--refit makes a new one)") from None
        return Choice(Settings(**stated), why="refitting the model with default settings: the saved one is unreadable")
    settings = msgspec.structs.replace(model.settings, **stated)
    differing = _differing(model.settings, stated)
    if refit:
        return Choice(settings, why="refitting the model, as asked")
    if manifest.model.fitted_on is None and set(differing) <= set(_ADJUSTABLE):
        return _adjusted(model, stated)
    if differing:
        return Choice(settings, why=f"refitting the model: the saved one has another {_flags(differing)}")
    return Choice(settings, model, manifest.model.fitted_on)


def _adjusted(model: Model, stated: dict[str, Any]) -> Choice:
    model = model.with_settings(**{name: stated.get(name) for name in _ADJUSTABLE})
    return Choice(model.settings, model)


def _differing(settings: Settings, stated: dict[str, Any]) -> list[str]:
    return [name for name, value in stated.items() if getattr(settings, name) != value]


def _flags(names: list[str]) -> str:
    return " and ".join(f"--{name.replace('_', '-')}" for name in names)
