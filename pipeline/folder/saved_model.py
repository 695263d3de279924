"""A run's settings and model: the one given, or the folder's own."""

import argparse
from typing import Any

import msgspec

from pipeline.folder.state import State
from pipeline.job import Request
from pipeline.progress import say
from storyseg.errors import ModelError, UsageError
from storyseg.fitting.model import Model, fit_file, read_model
from storyseg.output.layout import model_file
from storyseg.settings import Settings, read_user_dictionary
from storyseg.storage import Storage

_ADJUSTABLE = ("language", "story_length")  # the settings that can change after fitting
_EMBEDDED_FITS = 8  # a model with more shares their files with the folder's other models


def stated_settings(args: argparse.Namespace, storage: Storage) -> dict[str, Any]:
    """The settings that the command line names."""
    stated = {name: value for name in Settings.__struct_fields__ if (value := getattr(args, name)) is not None}
    if args.user_dictionary:
        stated["user_dictionary"] = read_user_dictionary(args.user_dictionary, storage.read)
    Settings(**stated)  # checks them
    return stated


def open_model(storage: Storage, path: str) -> Model:
    try:
        return read_model(path, storage.read)
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror or error}") from None
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None


def given_model(storage: Storage, path: str, stated: dict[str, Any]) -> Model:
    if not storage.exists(path):
        raise UsageError(f"the model {path} does not exist")
    model = open_model(storage, path)
    if fixed := [name for name in _differing(model.settings, stated) if name not in _ADJUSTABLE]:
        say(f"warning: {_flags(fixed)} is ignored, since the model has its own")
    return model.with_settings(**{name: stated.get(name) for name in _ADJUSTABLE})


def store_model(storage: Storage, model: Model, staged: str, folder: str) -> None:
    """Stages as much of a model as the folder lacks."""
    fit_ids = {info.fit_id for info in model.fits.values()}
    data, name = model.to_bytes(embed=len(fit_ids) <= _EMBEDDED_FITS), model_file(model.model_id)
    if not storage.exists(f"{folder}/{name}") or storage.read(f"{folder}/{name}") != data:
        storage.write(f"{staged}/{name}", data, durable=True)
    for fit_id in fit_ids if len(fit_ids) > _EMBEDDED_FITS else ():
        if not storage.exists(f"{folder}/models/{fit_file(fit_id)}"):
            storage.write(f"{staged}/models/{fit_file(fit_id)}", model.fit_bytes(fit_id), durable=True)


def warn_of_distribution(model: Model) -> None:
    from storyseg.methods.chains import distribution_notice

    if notice := distribution_notice(model):
        say(f"warning: {notice}")


def with_given_model(state: State, model: Model) -> Request:
    saved = state.manifest.model
    return Request(settings=model.settings, given=model.model_id, regroup=not saved or saved.model_id != model.model_id)


def with_saved_model(storage: Storage, folder: str, state: State, stated: dict[str, Any], refit: bool) -> Request:
    """Settings that the command line does not name stay as the folder has them, and only a refit changes any."""
    if (saved := state.manifest.model) is None:
        return Request(settings=Settings(**stated), refit=refit)
    try:
        model = open_model(storage, f"{folder}/{model_file(saved.model_id)}")
    except ModelError as error:
        if not refit:
            raise ModelError(f"{error} (--refit makes a new one)") from None
        say("the saved model is unreadable, so settings that the command does not name take their defaults")
        return Request(settings=Settings(**stated), refit=True, forget_fits=True)
    differing = _differing(model.settings, stated)
    taught = _taught_shows(storage, folder, state) if refit or differing else []
    if differing and taught:
        raise UsageError(
            f"{folder} has another {_flags(differing)}, and its model learned from labels, which a refit would lose: "
            "run storyseg fit with the labels and the new settings and pass its --model, or try another --output"
        )
    if differing and not refit:
        raise UsageError(
            f"{folder} has another {_flags(differing)}: "
            "try it in another --output, or add --refit to make it this folder's and cut the input again"
        )
    if taught:
        say(f"--refit leaves {', '.join(taught[:5])} with the model that learned from labels: storyseg fit renews it")
    settings = msgspec.structs.replace(model.settings, **stated)
    return Request(settings=settings, refit=refit, forget_fits=bool(differing), taught=taught)


def _taught_shows(storage: Storage, folder: str, state: State) -> list[str]:
    given = {show.given for show in state.shows.values() if show.given}
    labelled = {model_id for model_id in given if open_model(storage, f"{folder}/{model_file(model_id)}").labelled}
    return sorted(name for name, show in state.shows.items() if show.given in labelled)


def _differing(settings: Settings, stated: dict[str, Any]) -> list[str]:
    return [name for name, value in stated.items() if getattr(settings, name) != value]


def _flags(names: list[str]) -> str:
    return " and ".join(f"--{name.replace('_', '-')}" for name in names)
