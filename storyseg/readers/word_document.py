"""Word documents, reduced to the plain text or table that they show."""

import io
import re
import zipfile
import zlib

from storyseg.errors import UnusableInputError
from storyseg.readers import limits
from storyseg.readers.source_file import CUT_OFF

_TIME = re.compile(r"\d:\d\d")


def to_text(data: bytes) -> str:
    """A line for each paragraph but the headings, and for each row of a table, with tabs between its cells."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes = {part.filename: part.file_size for part in archive.infolist()}
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        raise UnusableInputError(f"{CUT_OFF} or damaged: if it is a spreadsheet, save it as CSV") from None
    if not any(name.startswith("word/document") for name in sizes):
        raise UnusableInputError("the file is a zip archive or a spreadsheet: unpack it, or save it as CSV")
    limits.enforce(sum(sizes.values()), limits.WORD_BYTES, "bytes in a Word document, once unzipped")

    import docx
    from docx.table import Table

    lines = []
    try:
        document = docx.Document(io.BytesIO(data))
        headings = {style.style_id for style in document.styles if (style.name or "").startswith(("Heading", "Title"))}
        for block in document.iter_inner_content():
            if isinstance(block, Table):
                lines += ["\t".join(" ".join(cell.text.split()) for cell in row.cells) for row in block.rows]
            elif not (
                headings.intersection(block.paragraph_format.element.xpath("w:pPr/w:pStyle/@w:val"))
            ) or _TIME.search(block.text):
                lines.append(block.text)
    except (KeyError, ValueError, SyntaxError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise UnusableInputError(f"the file is damaged: it is no whole Word document ({error})") from None
    return "\n".join(lines).replace("\xa0", " ") + "\n"
