"""The flags that several commands share."""

import argparse

from storyseg.readers import ReadOptions
from storyseg.settings import DISTRIBUTIONS, METHODS, TOKENIZERS, Settings
from storyseg.storage import Storage
from storyseg.storage.buckets import GcsOptions, S3Options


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
    add("--language", metavar="CODE", help="such as zh or en, for programs that state none (default: detected)")
    add("--story-length", type=float, metavar="SECONDS", help="the mean length of a story (default: inferred)")
    add("--tokenizer", choices=TOKENIZERS, help=f"for Mandarin (default: {default.tokenizer})")
    add("--user-dictionary", metavar="FILE", help="extra Mandarin words, one a line: word [frequency] [tag]")
    add(
        "--distribution",
        choices=DISTRIBUTIONS,
        metavar="NAME",
        help=f"for chain endpoints: {', '.join(DISTRIBUTIONS)} (default: {default.distribution})",
    )


def add_reading(parser: argparse.ArgumentParser, labels: bool = True) -> None:
    group = parser.add_argument_group("reading")
    add = group.add_argument
    if labels:
        add("--labels", action="append", metavar="FILE", help="a table of programs and story starts; may be repeated")
    add("--encoding", metavar="NAME", help="the files' text encoding, such as gb18030 or big5 (default: detected)")
    add("--series", metavar="NAME", help="the show that the programs belong to, unless they state their own")
    add("--series-from-path", choices=("folder", "name"), help="take the series from each file's folder or name")
    add("--column", action="append", metavar="FIELD=HEADING", help="a table's column, such as text=transcript")
    add("--time-unit", choices=("s", "ms"), help="the unit of bare numbers (default: judged by the speaking rate)")
    add("--date-order", choices=("dmy", "mdy"), help="how to read air dates such as 01/02/2024")


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        encoding=args.encoding,
        series=args.series,
        series_from_path=args.series_from_path,
        columns=tuple(args.column or ()),
        time_unit=args.time_unit,
        date_order=args.date_order,
        labels="labels" in args,
    )


def add_storage(parser: argparse.ArgumentParser) -> None:
    """Every command has these. They are spelt as Beam spells them."""
    add = parser.add_argument_group("buckets", "Credentials come from the clients' usual places.").add_argument
    add("--s3_endpoint_url", metavar="URL", help="an S3-compatible store (default: $AWS_ENDPOINT_URL, or Amazon's)")
    add("--s3_region_name", metavar="NAME", help="(default: $AWS_DEFAULT_REGION)")
    add("--impersonate_service_account", metavar="EMAIL", help="the Google account to act as")
    for name in S3Options.__struct_fields__:
        flags = [f"--aws_{name}"] if name in ("endpoint_url", "region_name") else [f"--s3_{name}", f"--aws_{name}"]
        add(
            *flags, dest=f"s3_{name}", action="store_true" if name == "disable_ssl" else "store", help=argparse.SUPPRESS
        )


def storage_of(args: argparse.Namespace) -> Storage:
    s3 = {name: getattr(args, f"s3_{name}") for name in S3Options.__struct_fields__}
    s3["verify"] = {"true": True, "false": False}.get(str(s3["verify"]).lower(), s3["verify"])
    return Storage(S3Options(**s3), GcsOptions(args.impersonate_service_account))


def add_runner(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running", "Beam's own options, such as --max_num_workers, are passed on.")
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
