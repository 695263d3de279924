"""How much input is accepted. A day of speech is about 1.5 million characters in 40,000 captions."""

from storyseg.errors import UnusableInputError

MIB = 1 << 20

# A file, once unzipped. JSON Lines is streamed, so only its lines are limited.
FILE_BYTES = 256 * MIB  # a cloud recogniser writes up to 125 MB for a day
LINE_BYTES = 64 * MIB
TEXT_CHARACTERS = 30_000_000  # of plain text or SCC, which hold one program
WORD_BYTES = 64 * MIB  # python-docx holds the whole document as a tree
LINES = 10_000_000
JSON_VALUES = 10_000_000
XML_TAGS = 2_000_000
ROWS = 5_000_000
ROW_GROUP_BYTES = 1024 * MIB  # of Parquet, with the columns that are not read
NESTING = 100
BAD_LINES = 1000
BAD_LINES_IN_A_ROW = 100_000  # of JSON Lines, where each line stands alone

# A program.
CHARACTERS = 3_000_000  # segmenting takes about 180 bytes for each
UTTERANCES = 500_000
SECONDS = 7 * 86_400
ID_CHARACTERS = 4096


def enforce(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise UnusableInputError(f"over the limit of {limit:,} {unit}")
