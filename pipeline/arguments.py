"""The flags that `segment` and `fit` share."""

import argparse

from storyseg.settings import DISTRIBUTIONS, LANGUAGES, METHODS, TOKENIZERS, Settings


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a transcript file, a folder or a quoted glob, local or on gs:// or s3://. JSON Lines, SRT, WebVTT, "
        "TTML, recognisers' JSON, CSV, Parquet, plain text and more are told apart by themselves",
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Their defaults are None, so that a saved model's settings can stand where none is named."""
    add, default = parser.add_argument_group("the model's settings").add_argument, Settings()
    add("--method", choices=METHODS, metavar="NAME", help=f"{', '.join(METHODS)} (default: {default.method})")
    add("--language", choices=LANGUAGES, help="for programs that do not state theirs (default: detected)")
    add("--story-length", type=float, metavar="SECONDS", help="the mean length of a story (default: inferred)")
    add("--tokenizer", choices=TOKENIZERS, help=f"for Mandarin (default: {default.tokenizer})")
    add("--user-dictionary", metavar="FILE", help="extra Mandarin words, one a line: word [frequency] [tag]")
    add(
        "--distribution",
        choices=DISTRIBUTIONS,
        metavar="NAME",
        help=f"for chain endpoints: {', '.join(DISTRIBUTIONS)} (default: {default.distribution})",
    )


def add_runner(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running", "Beam's own options, such as --s3_endpoint_url, are passed on.")
    group.add_argument("--workers", type=_positive, metavar="N", help="(default: every core allowed)")
    group.add_argument(
        "--runner",
        default="local",
        metavar="NAME",
        help="local (the default); dask, with --dask_client_address; dataflow, with --project, --region and "
        "--bucket; or any Beam runner",
    )
    group.add_argument("--bucket", metavar="NAME", help="the Cloud Storage bucket for Dataflow's temporary files")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)
