"""Telling Beam's options from ours. Beam ignores what it does not know, so here they are checked."""

import argparse
import difflib
import os
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NoReturn

from storyseg.errors import UsageError

# All of Beam's options that mean anything to a command which runs no job.
_FILE_SYSTEM_FLAGS = ("--s3_", "--hdfs_", "--azure_", "--blob_", "--gcs_", "--project", "--impersonate_")
# Results are read with pyarrow, which knows these variables and not Beam's options.
_S3_VARIABLES = {
    "s3_endpoint_url": "AWS_ENDPOINT_URL_S3",
    "s3_access_key_id": "AWS_ACCESS_KEY_ID",
    "s3_secret_access_key": "AWS_SECRET_ACCESS_KEY",
    "s3_session_token": "AWS_SESSION_TOKEN",
    "s3_region_name": "AWS_DEFAULT_REGION",
}


def split(argv: list[str], own_flags: Collection[str]) -> tuple[list[str], list[str], dict[str, Any]]:
    """Our arguments, Beam's arguments, and the values that Beam's state."""
    end = argv.index("--") if "--" in argv else len(argv)
    foreign = {word.partition("=")[0] for word in argv[:end] if word.startswith("--")}.difference(own_flags)
    if not foreign:
        return argv, [], {}
    parser = _beam_parser(with_dask=any(flag.startswith("--dask") for flag in foreign))
    actions = parser._option_string_actions
    allowed = {flag for flag in actions if "--runner" in own_flags or flag.startswith(_FILE_SYSTEM_FLAGS)}
    for flag in sorted(foreign - allowed):
        guesses = difflib.get_close_matches(flag, own_flags, 1, 0.7) or difflib.get_close_matches(flag, allowed, 1, 0.8)
        raise UsageError(f"unknown option {flag}" + "".join(f": did you mean {guess}?" for guess in guesses))
    ours: list[str] = []
    beams: list[str] = []
    awaited: int | str | None = 0  # the nargs of a Beam option whose value is yet to come
    for word in argv[:end]:
        if word.partition("=")[0] in foreign:
            beams.append(word)
            awaited = 0 if "=" in word else actions[word].nargs
        else:
            (beams if awaited != 0 and not word.startswith("--") else ours).append(word)
            awaited = 0
    stated = {actions[flag].dest for flag in foreign}
    values = {name: value for name, value in vars(parser.parse_args(beams)).items() if name in stated}
    return ours + argv[end:], beams, values


def export_s3_options(args: argparse.Namespace) -> None:
    os.environ.update({variable: value for name, variable in _S3_VARIABLES.items() if (value := getattr(args, name))})


def _beam_parser(with_dask: bool) -> argparse.ArgumentParser:
    from apache_beam.options.pipeline_options import PipelineOptions, _BeamArgumentParser

    if with_dask:
        try:
            import apache_beam.runners.dask.dask_runner  # noqa: F401  (defines the options)
        except ImportError:
            raise UsageError("the --dask options need the dask extra: pip install '.[dask]'") from None

    class Parser(_BeamArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise UsageError(message)

    parser = Parser(add_help=False, allow_abbrev=False)
    for group in PipelineOptions.__subclasses__():
        with suppress(argparse.ArgumentError):  # a group that was defined twice
            group._add_argparse_args(parser)
    return parser
