from storyseg.readers.source_file import LineError
from storyseg.readers.source_file import SourceFile as InputFile

__all__ = ["InputFile", "LineError"]
