"""How much input is accepted. A day of speech is about 1.5 million characters in 40,000 captions."""

MIB = 1 << 20

LINE_BYTES = 64 * MIB  # one program in JSON Lines
FILE_BYTES = 128 * MIB  # a file that is read whole, once unzipped
JSON_BYTES = 384 * MIB  # a cloud recogniser writes up to 125 MB for a day
TABLE_BYTES = 512 * MIB  # a table may hold many programs
CHARACTERS = 10_000_000
UTTERANCES = 500_000
SECONDS = 7 * 86_400
NESTING = 100
ID_CHARACTERS = 4096
