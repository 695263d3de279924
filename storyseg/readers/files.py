"""Finding transcripts among local files."""

import glob
import os
from collections.abc import Iterable

from storyseg.errors import UsageError

_OTHER_KINDS = """
    aac ac3 aif aiff amr ape au caf flac m4a m4b mka mp2 mp3 oga ogg opus pcm ra sph wav wma
    3gp asf avi f4v flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv rm rmvb ts vob webm wmv
    avif bmp gif heic ico jpeg jpg png psd svg tif tiff webp
"""
_PASSED_OVER = tuple(f".{extension}" for extension in _OTHER_KINDS.split())
_SYSTEM_FILES = {".ds_store", "thumbs.db", "desktop.ini", "_success", ".gitkeep", ".gitignore"}


def is_transcript(path: str) -> bool:
    """False for audio, video, pictures and the files that operating systems leave in folders."""
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    return not (name.endswith((*_PASSED_OVER, ".crc")) or name in _SYSTEM_FILES or name.startswith(("._", "~$")))


def find_files(patterns: Iterable[str | os.PathLike[str]]) -> list[str]:
    """The canonical paths of the transcripts among files, folders and globs, in order and once each."""
    found: set[str] = set()
    for pattern in map(os.fspath, patterns):
        matches = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)
        if not matches:
            raise UsageError(f"no input matches {pattern}")
        for match in matches:
            if not os.path.isdir(match):
                found.add(match)
            for folder, folders, names in os.walk(match):
                folders[:] = [name for name in folders if not name.startswith(".")]
                found.update(os.path.join(folder, name) for name in names)
    return sorted({os.path.realpath(path) for path in found if is_transcript(path)})
