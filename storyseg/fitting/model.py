"""A model: the settings, the shows, and a fit for each show. Fits are loaded when they are needed."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import msgspec

from storyseg.errors import ModelError, UsageError
from storyseg.fitting.encoding import canonical, check_digest, digest, reporting_damage
from storyseg.fitting.profiles import Profile, profile_of
from storyseg.fitting.shows import STRAYS, Shows
from storyseg.program import Program
from storyseg.settings import Settings

if TYPE_CHECKING:  # these load numba, which a model needs only once a fit is decoded
    from storyseg.analysis.document import Document
    from storyseg.fitting.method import Parameters
    from storyseg.fitting.show_fit import ShowFit

FORMAT, FORMAT_VERSION = "storyseg-model", 2
FITS_IN_MEMORY = 16  # of about 5 MB each
# The fit of no programs. With it, a method uses its built-in parameters, and each program is its own archive.
_BUILT_IN = canonical({"programs": 0, "labelled": 0, "languages": {}})
BUILT_IN_ID = digest(_BUILT_IN)


class FitInfo(NamedTuple):
    fit_id: str
    programs: int  # how many it was fitted on
    labelled: int  # how many of those had labels

    @classmethod
    def of(cls, fit: ShowFit) -> FitInfo:
        return cls(fit.fit_id, fit.programs, fit.labelled)


class _Content(msgspec.Struct, forbid_unknown_fields=True):
    """All that a model's id depends on."""

    settings: Settings
    shows: Shows
    fits: dict[str, FitInfo]
    pooled: bool
    former_id: str | None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    format_version: int
    model_id: str
    digest: str
    content: msgspec.Raw
    embedded: dict[str, msgspec.Raw] | None  # by fit id


class _Header(msgspec.Struct):
    format: Any = None
    format_version: Any = None


class Model:
    """`load_fit` gives the bytes of a fit by its id. Several shows may share a fit.

    In a `pooled` model, the fit of `STRAYS` serves every show that has none. `former_id` is a format-1 file's id.
    """

    def __init__(
        self,
        settings: Settings,
        shows: Shows,
        fits: Mapping[str, FitInfo],
        load_fit: Callable[[str], bytes],
        pooled: bool = False,
        former_id: str | None = None,
    ) -> None:
        self.settings, self.shows, self.fits = settings, shows, dict(sorted(fits.items()))
        self._load_fit, self._pooled, self._former_id = load_fit, pooled, former_id
        self._decoded = lru_cache(FITS_IN_MEMORY)(partial(_decoded_fit, load_fit))

    @classmethod
    def of(
        cls,
        settings: Settings,
        shows: Shows,
        fits: Iterable[tuple[str, ShowFit]],
        pooled: bool = False,
        former_id: str | None = None,
    ) -> Model:
        """A model that holds these shows' fits itself, in their stored form."""
        infos, stored = {}, {}
        for show, fit in fits:
            infos[show], stored[fit.fit_id] = FitInfo.of(fit), fit.to_bytes()
        return cls(settings, shows, infos, stored.__getitem__, pooled, former_id)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.settings, self.shows, self.fits, self._load_fit, self._pooled, self._former_id)

    def __repr__(self) -> str:
        return f"<Model {self.model_id}: {self.settings.method}, {len(self.fits)} shows, {self.programs} programs>"

    @cached_property
    def model_id(self) -> str:
        return self._former_id or digest(self._content)

    @property
    def programs(self) -> int:
        """How many it was fitted on."""
        return sum(info.programs for info in set(self.fits.values()))

    @property
    def labelled(self) -> int:
        """How many of those had labels."""
        return sum(info.labelled for info in set(self.fits.values()))

    def with_settings(self, language: str | None = None, story_length: float | None = None) -> Model:
        """The same fits, under the settings that can change after fitting. None leaves a setting as it is."""
        settings = msgspec.structs.replace(
            self.settings,
            language=language or self.settings.language,
            story_length=story_length or self.settings.story_length,
        )
        if settings == self.settings:
            return self
        return Model(settings, self.shows, self.fits, self._load_fit, self._pooled)

    def show_of(self, program: Program) -> str:
        return program.series or self.shows.show_of(profile_of(program))

    def fit_id_for(self, show: str, program: Program | Profile | None = None) -> str:
        """For a show without a fit, that of a show which the program resembles, or else the built-in one's."""
        serving = self._serving
        if show not in serving and self._pooled:
            show = STRAYS
        elif show not in serving and program is not None:
            show = self.shows.nearest(profile_of(program) if isinstance(program, Program) else program, serving) or show
        return serving.get(show) or BUILT_IN_ID

    def fit_for(self, show: str, program: Program | Profile | None = None) -> ShowFit:
        return self._decoded(self.fit_id_for(show, program))

    def show_and_fit(self, program: Program, show: str | Profile | None = None) -> tuple[str, ShowFit]:
        """Unless `show` names it, the program says which it is. Its profile may be given, to save making it."""
        profile = show if isinstance(show, Profile) else None
        if name := (isinstance(show, str) and show) or program.series:
            return name, self.fit_for(name, program)
        name = self.shows.show_of(profile := profile or profile_of(program))
        return name, self.fit_for(name, profile)

    def fit_bytes(self, fit_id: str) -> bytes:
        return _checked_fit(self._load_fit, fit_id)

    def parameters_for(self, document: Document, show: str | None = None) -> Parameters:
        _, fit = self.show_and_fit(document.program, show)
        return fit.language(document.language, self.settings).parameters_for(document.duration)

    def to_bytes(self, embed: bool = True) -> bytes:
        """One JSON file. Without `embed` the fits are left out, and `read_model` looks for them beside it."""
        fit_ids = sorted({info.fit_id for info in self.fits.values()})
        embedded = {fit_id: msgspec.Raw(self.fit_bytes(fit_id)) for fit_id in fit_ids} if embed else None
        file = _File(FORMAT, FORMAT_VERSION, self.model_id, digest(self._content), msgspec.Raw(self._content), embedded)
        return msgspec.json.encode(file) + b"\n"

    @classmethod
    def from_bytes(cls, data: bytes, load_fit: Callable[[str], bytes] | None = None) -> Model:
        with reporting_damage():
            header = msgspec.json.decode(data, type=_Header)
            if header.format != FORMAT or header.format_version is None:
                raise ModelError("not a storyseg model")
            if header.format_version == 1:
                return _from_format_1(data)
            if header.format_version != FORMAT_VERSION:
                raise ModelError(f"the model has format version {header.format_version}: upgrade storyseg to read it")
            file = msgspec.json.decode(data, type=_File)
            stored = _intact(bytes(file.content), file.digest)
            content = msgspec.json.decode(stored, type=_Content)
            if content.former_id != file.model_id:
                check_digest(stored, file.model_id)
            if file.embedded is not None:
                fit_ids = {info.fit_id for info in content.fits.values()}
                load_fit = {fit_id: _intact(bytes(file.embedded[fit_id]), fit_id) for fit_id in fit_ids}.__getitem__
        if load_fit is None:
            raise ModelError("the model's fits are in other files: read it where it lies in its output folder")
        model = cls(content.settings, content.shows, content.fits, load_fit, content.pooled, content.former_id)
        vars(model)["_content"] = stored  # so that the id outlasts a new setting with a default
        return model

    @cached_property
    def _serving(self) -> dict[str, str]:
        """What is learned from unrelated programs without labels serves each of them worse than nothing."""
        return {
            show: info.fit_id for show, info in self.fits.items() if show != STRAYS or info.labelled or self._pooled
        }

    @cached_property
    def _content(self) -> bytes:
        content = _Content(self.settings, self.shows, self.fits, self._pooled, self._former_id)
        # As it will be read back, so that 60 and 60.0 give one id.
        return canonical(msgspec.to_builtins(msgspec.json.decode(msgspec.json.encode(content), type=_Content)))


def fit_file(fit_id: str) -> str:
    """Where a fit that is not embedded lies, from the folder of its model."""
    return f"fits/storyseg-{fit_id}.json"


def read_model(path: str, read: Callable[[str], bytes]) -> Model:
    """The model in a file. `read` gives the bytes at a path: the model's now, and a fit's when it is needed."""
    return Model.from_bytes(read(path), partial(_read_fit, read, path[: path.replace("\\", "/").rfind("/") + 1]))


def check_replaceable(stream: BinaryIO, path: str) -> None:
    """Refuses a file that holds anything but a model: a slip such as saving to `transcripts.jsonl` must not cost it."""
    if (start := stream.read(256)) and FORMAT.encode() not in start:
        raise UsageError(f"{path} exists and is not a model: remove it, or choose another name")


def _read_fit(read: Callable[[str], bytes], folder: str, fit_id: str) -> bytes:
    path = folder + fit_file(fit_id)
    try:
        return read(path)
    except OSError as error:
        raise ModelError(f"cannot read {path}, which is part of the model: {error.strerror or error}") from None


def _checked_fit(load_fit: Callable[[str], bytes], fit_id: str) -> bytes:
    data = _BUILT_IN if fit_id == BUILT_IN_ID else load_fit(fit_id)
    with reporting_damage():
        return _intact(data, fit_id)


def _decoded_fit(load_fit: Callable[[str], bytes], fit_id: str) -> ShowFit:
    from storyseg.fitting.show_fit import ShowFit

    return ShowFit.from_bytes(_checked_fit(load_fit, fit_id))


def _intact(data: bytes, expected: str) -> bytes:
    """JSON as it was written, which a formatter may since have laid out anew."""
    if digest(data) != expected:
        data = canonical(msgspec.json.decode(data))
        check_digest(data, expected)
    return data


def _from_format_1(data: bytes) -> Model:
    from storyseg.fitting.show_fit import fits_of_format_1

    content = msgspec.json.decode(data, type=dict[str, Any])
    del content["format"], content["format_version"]
    model_id = content.pop("model_id")
    check_digest(canonical(content), model_id)
    settings = msgspec.convert(content["settings"], Settings)
    fits = [(series or STRAYS, fit) for series, fit in fits_of_format_1(content, settings)]
    shows = Shows.stated(show for show, _ in fits)
    return Model.of(settings, shows, fits, pooled=True, former_id=model_id)
