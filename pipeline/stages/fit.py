"""Fitting: each show's statistics become its fit, and the fits become the model."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from pipeline.folder.saved_model import store_model
from pipeline.folder.state import Show
from pipeline.job import Job
from pipeline.stages import Outcome, analyse
from pipeline.stages.assign import Decision
from storyseg.errors import StorysegError
from storyseg.fitting.model import FitInfo, Model, read_model
from storyseg.fitting.shows import Shows
from storyseg.output.layout import model_file

if TYPE_CHECKING:
    from storyseg.fitting.show_fit import ShowFit
    from storyseg.fitting.statistics import Statistics


class Fitted(Outcome):
    show: str
    fit: FitInfo | None = None  # None where no program was usable


class Models(msgspec.Struct):
    """Which model serves each show after this run's fits."""

    shows: dict[str, Show]
    model_id: str | None
    fitted: list[str] = []


def run(job: Job, task: str, fit_show: Callable[[Statistics], ShowFit], names: list[str]) -> Fitted:
    outcome, statistics = Fitted(show=job.load(task, str)), analyse.merged(job, names)
    if statistics.programs:
        outcome.fit = FitInfo.of(fit := fit_show(statistics))
        job.storage.write(f"{job.scratch}/fits/{fit.fit_id}", fit.to_bytes())
    return outcome


def assemble(job: Job) -> Models:
    """Stages the new model, if any show was fitted."""
    saved = job.state.manifest.model
    models = Models(job.load("decision", Decision).shows, job.request.given or (saved and saved.model_id) or None)
    if job.fits and (model := new_model(job, models)):
        store_model(job.storage, model, job.staged, str(job.folder))
        models.model_id = model.model_id
    return models


def new_model(job: Job, models: Models) -> Model | None:
    """This run's fits, which it enters in `models`, beside those of the other shows."""
    if not (fits := _new_fits(job)):
        return None
    models.fitted, holders = sorted(fits), {}
    for name, show in models.shows.items():
        if name in models.fitted:
            show.fit_id, show.given, show.fitted_on = fits[name].fit_id, None, fits[name].programs
        elif show.basis:
            holder = load_model(job, show.given or models.model_id)
            fit_id = holder.fit_id_for(name)
            if info := next((info for info in holder.fits.values() if info.fit_id == fit_id), None):
                fits[name], holders[fit_id] = info, holder

    def load_fit(fit_id: str) -> bytes:
        return (
            holders[fit_id].fit_bytes(fit_id) if fit_id in holders else job.storage.read(f"{job.scratch}/fits/{fit_id}")
        )

    return Model(job.request.settings, job.load("shows", Shows), fits, load_fit)


def _new_fits(job: Job) -> dict[str, FitInfo]:
    fits = {outcome.show: outcome.fit for outcome in job.outcomes("fit", Fitted) if outcome.fit}
    analysed = sum((Counter(outcome.programs) for outcome in job.outcomes("analyse", analyse.Analysed)), Counter[str]())
    if analysed != {show: fit.programs for show, fit in fits.items()}:
        raise StorysegError("the runner lost or repeated some programs' statistics")
    return fits


@functools.lru_cache(maxsize=4)
def load_model(job: Job, model_id: str) -> Model:
    """One that this run has staged, or that the folder holds."""

    def read(name: str) -> bytes:
        staged = f"{job.staged}/{name}"
        return job.storage.read(staged if job.storage.exists(staged) else f"{job.folder}/{name}")

    return read_model(model_file(model_id), read)
