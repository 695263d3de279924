"""The choices that, with the programs, decide a model. Light to import, so that `--help` can list them."""

import re
from collections.abc import Callable, Iterable

import msgspec

from storyseg.errors import UsageError

# The module in `storyseg.methods` that defines each as `METHOD`.
METHODS = {
    "fused": "fused.method",
    "chains": "chains",
    "stokes": "stokes",
    "pause": "pause",
    "noun-link": "streamsage.noun_link",
    "boc-choi": "streamsage.boc_choi",
    "induced-ngrams": "streamsage.induced_ngrams",
    "streamsage": "streamsage.combination",
}
TOKENIZERS = ("rjieba", "jieba")
DISTRIBUTIONS = ("half-normal", "exponential", "pareto", "gamma", "weibull", "log-normal")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    method: str = "fused"
    language: str | None = None  # for programs that do not state theirs; None detects it
    tokenizer: str = "rjieba"
    user_dictionary: tuple[str, ...] = ()  # lines in jieba's format: word [frequency] [tag]
    distribution: str = "log-normal"
    story_length: float | None = None  # the mean in seconds; None infers it

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("method", self.method, METHODS),
            ("tokenizer", self.tokenizer, TOKENIZERS),
            ("distribution", self.distribution, DISTRIBUTIONS),
        ):
            if value not in choices:
                raise UsageError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")
        if self.language is not None and not re.fullmatch("[a-z]{2,3}", self.language):
            raise UsageError(f"unknown language {self.language!r}: give its ISO 639 code, such as zh, en or es")
        if self.story_length is not None and not 1 <= self.story_length <= 86_400:
            raise UsageError("the story length is in seconds, from 1 to 86400")


def read_user_dictionary(path: str, read: Callable[[str], bytes]) -> tuple[str, ...]:
    try:
        return dictionary_entries(read(path).decode("utf-8-sig").splitlines())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise UsageError(f"the user dictionary {path} must be saved as UTF-8") from None


def dictionary_entries(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, lines)))
