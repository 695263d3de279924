"""Parsing XML, without expanding or fetching entities."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from storyseg.readers import limits
from storyseg.readers.source_file import CUT_OFF, LineError


def parse(text: str) -> Element:
    """Names keep their prefixes, which writers often forget to declare."""
    limits.enforce(text.count("<"), limits.XML_TAGS, "tags in an XML document")
    body = text.lstrip()
    skipped_lines = text.count("\n", 0, len(text) - len(body))
    parser, builder = expat.ParserCreate(), TreeBuilder()

    def refuse_entity(name: str, *_: object) -> None:
        reason = f"the XML entity {name[:40]!r} is not expanded or fetched: write its text out"
        raise LineError(parser.CurrentLineNumber + skipped_lines, reason)

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(body.replace("&nbsp;", " "), True)
    except expat.ExpatError as error:
        fault = expat.ErrorString(error.code)
        unfinished = fault.startswith(("no element found", "unclosed"))
        raise LineError(error.lineno + skipped_lines, f"not valid XML: {CUT_OFF if unfinished else fault}") from None
    return builder.close()
