"""The `storyseg` command."""

import argparse
import gc
import importlib
import io
import os
import signal
import sys
from typing import NoReturn

import storyseg
from pipeline import imports
from pipeline.cli import beam_options
from pipeline.progress import say, show_notices
from storyseg.errors import StorysegError, UsageError

# Each is a module beside this one.
COMMANDS = {
    "segment": "cut transcripts into stories, and keep a folder of Parquet tables up to date",
    "fit": "fit a model on transcripts, using their story starts where they have them",
    "topics": "link an output folder's stories about the same event, and keep its topics table up to date",
    "evaluate": "score an output folder against true story starts",
    "report": "write a static site that shows an output folder",
    "export": "write an output folder's stories as JSON Lines, WebVTT chapters, an EDL or markers",
    "compile": "compile storyseg's routines for this machine, which the first run would otherwise do",
}
_EPILOG = """\
a first run:
  storyseg segment transcripts/ --output out
  storyseg report out --output site

exit status: 0 done; 1 failed; 2 wrong call, or no input matched; 3 done, but some input was rejected"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def console() -> NoReturn:
    """Runs the command, with the settings that belong to a process of our own."""
    imports.tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log or terminal may lack Chinese
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    show_notices()
    status = main()
    gc.freeze()  # spares the interpreter a last search for cycles
    sys.exit(status)


def main(argv: list[str] | None = None) -> int:
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        if getattr(args, "runner", "local") != "local":
            return args.run(args)
        with imports.hidden("pandas"):  # pyarrow would load it for its first array
            return args.run(args)
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("STORYSEG_DEBUG"):
            raise
        return _explain(error)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="storyseg",
        description=storyseg.__doc__,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"storyseg {storyseg.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parsers = {
        name: commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        for name, purpose in COMMANDS.items()
    }
    if not argv or argv[0] not in COMMANDS:
        return parser.parse_args(argv)
    command, module = parsers[argv[0]], importlib.import_module(f"pipeline.cli.{argv[0]}")
    command.allow_abbrev = False
    module.add_arguments(command)
    importlib.import_module("pipeline.cli.arguments").add_storage(command)
    args = beam_options.parse_with_beams(command, argv[1:])
    args.run = module.run
    return args


def _explain(error: BaseException) -> int:
    """Prints a failure as one line, and returns the exit status."""
    while "[while running '" in str(error) and error.__context__:  # Beam's copy of the real exception
        error = error.__context__
    if isinstance(error, KeyboardInterrupt):
        message = "interrupted"
    elif isinstance(error, StorysegError):
        message = str(error)
    elif isinstance(error, OSError):
        message = f"{error.strerror}: {error.filename}" if error.filename else str(error.strerror or error)
    else:
        message = f"{type(error).__name__}: {error} (STORYSEG_DEBUG=1 shows the traceback)"
    say(f"storyseg: {message}")
    return 2 if isinstance(error, UsageError) else 1
