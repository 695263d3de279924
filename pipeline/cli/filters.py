"""The flags by which `report` and `export` choose programs."""

import argparse
from datetime import date

from storyseg.output.selection import ORDERS, Selection


def add_filters(parser: argparse.ArgumentParser, limit: int | None = None) -> None:
    add = parser.add_argument_group("which programs").add_argument
    add("--limit", type=int, default=limit, metavar="N", help=f"at most this many (default: {limit or 'all'})")
    add("--order", choices=ORDERS, default=Selection().order, help="which come first (default: %(default)s)")
    add("--program", action="append", metavar="TEXT", help="those whose id is, or else holds, this; may be repeated")
    add("--series", dest="only_series", action="append", metavar="NAME", help="those of a series; may be repeated")
    add("--show", action="append", metavar="NAME", help="those of a show, named or found; may be repeated")
    add("--language", type=str.lower, metavar="CODE", help="those in a language, such as zh or en")
    add("--since", type=date.fromisoformat, metavar="YYYY-MM-DD", help="those aired on or after a day")
    add("--until", type=date.fromisoformat, metavar="YYYY-MM-DD", help="those aired on or before a day")


def selection_of(args: argparse.Namespace) -> Selection:
    return Selection(
        limit=args.limit,
        order=args.order,
        programs=tuple(args.program or ()),
        series=tuple(args.only_series or ()),
        shows=tuple(args.show or ()),
        language=args.language,
        since=args.since,
        until=args.until,
    )
