"""Telling Beam's options from ours. Beam ignores what it does not know, so here they are checked."""

import argparse
import re
from collections import deque

from pipeline import imports
from storyseg.errors import UsageError

_UNUSED = {"local": ("pandas", *imports.BEAMS_CONNECTORS), "dask": imports.BEAMS_CONNECTORS}  # by these runners


def parse_with_beams(command: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    """The command's arguments, with Beam's in `beam_arguments` and the values that they state in `beam_options`."""
    end = argv.index("--") if "--" in argv else len(argv)
    words = deque(part for word in argv[:end] for part in _plain(word))
    args, unknown = command.parse_known_intermixed_args([*words, *argv[end:]])
    foreign = {word for word in unknown if word.startswith("--") and word in words}
    parser = _jobless_parser()
    if foreign and "runner" in args:
        with imports.lasting(), imports.hidden(*_UNUSED.get(args.runner, ())):
            parser = _beam_parser(foreign)
    ours, beams = [], []
    try:
        while words:
            if (word := words.popleft()) not in foreign:
                ours.append(word)
                continue
            value = [words[0]] if words and not words[0].startswith("--") else []
            left = parser.parse_known_args([word, *value])[1]
            if word in left:
                raise _unknown(word.partition("=")[0], command, parser)
            beams += [word, words.popleft()] if value and not left else [word]
        values = vars(parser.parse_args(beams))
    except argparse.ArgumentError as error:
        raise UsageError(str(error)) from None
    if values.get("aws_credentials_secret_manager"):
        raise UsageError("--aws_credentials_secret_manager is not supported: give the keys in the environment")
    args = command.parse_intermixed_args(ours + argv[end:])
    args.beam_arguments = beams
    args.beam_options = {name: value for name, value in values.items() if value != parser.get_default(name)}
    return args


def _plain(word: str) -> list[str]:
    """argparse would take an unknown `--flag=two words` for a file name."""
    flag, _, value = word.partition("=")
    return [flag, value] if flag.startswith("--") and " " in value else [word]


def _unknown(flag: str, ours: argparse.ArgumentParser, beams: argparse.ArgumentParser) -> UsageError:
    import difflib

    for parser, likeness in ((ours, 0.7), (beams, 0.8)):
        for guess in difflib.get_close_matches(flag, re.findall(r"--[\w-]+", parser.format_usage()), 1, likeness):
            return UsageError(f"unknown option {flag}: did you mean {guess}?")
    return UsageError(f"unknown option {flag}")


def _jobless_parser() -> argparse.ArgumentParser:
    """Without a job, Beam's options are a mistake. Scripts that work in Google Cloud pass this one everywhere."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--project")
    return parser


def _beam_parser(flags: set[str]) -> argparse.ArgumentParser:
    from apache_beam.options.pipeline_options import PipelineOptions

    if any(flag.startswith("--dask") for flag in flags):
        try:
            import apache_beam.runners.dask.dask_runner  # noqa: F401  (defines the options)
        except ImportError:
            raise UsageError("the --dask options need the dask extra of storyseg") from None
    parsers: list[argparse.ArgumentParser] = []
    PipelineOptions([]).get_all_options(add_extra_args_fn=parsers.append)
    parsers[0].exit_on_error = False
    return parsers[0]
