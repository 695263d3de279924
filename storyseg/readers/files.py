"""Finding transcripts among local files."""

import glob
import os
from collections.abc import Iterable, Iterator

from storyseg.errors import StorysegError, UsageError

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
    """The transcripts among files, folders and globs, in order and once each."""
    found: set[str] = set()
    for pattern in patterns:
        if not (matches := match_files(os.fspath(pattern))):
            raise UsageError(f"no input matches {pattern}")
        found.update(filter(is_transcript, matches))
    return sorted(found)


def match_files(pattern: str) -> list[str]:
    """The canonical paths of all files in a file, folder or glob. Hidden folders inside a folder are not entered."""
    found: set[str] = set()
    visited: set[str] = set()
    for match in [pattern] if os.path.lexists(pattern) else _expand(pattern):
        path = os.path.realpath(match)
        found.update(_walk(path, visited) if os.path.isdir(path) else [path])
    return sorted(found)


def _expand(pattern: str) -> list[str]:
    # Brackets in a folder that exists are part of its name, as in "news [2024]/*.srt".
    folder = os.path.dirname(pattern)
    while folder and not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    rest = pattern[len(folder) :]
    as_written = glob.glob(glob.escape(folder) + rest, recursive=True)
    return as_written or glob.glob(pattern.replace("[", "[[]"), recursive=True)


def _walk(top: str, visited: set[str]) -> Iterator[str]:
    folders = [top]
    while folders:
        folder = folders.pop()
        if folder in visited:  # links may form a loop
            continue
        visited.add(folder)
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                    # A dangling link is listed, to be rejected. A pipe is not, since opening it would wait for ever.
                    if (entry.is_symlink() and not os.path.exists(path)) or entry.is_file():
                        yield path
                    elif entry.is_dir() and not entry.name.startswith("."):
                        folders.append(path)
        except OSError as error:
            raise StorysegError(f"cannot list the folder {folder}: {error.strerror}") from None
