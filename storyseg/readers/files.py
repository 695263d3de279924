"""Finding transcripts among local files."""

import glob
import os
import re
from collections.abc import Iterable, Iterator

from storyseg.errors import StorysegError, UsageError
from storyseg.readers import names

_OTHER_KINDS = """
    aac ac3 aif aiff amr ape au caf flac m4a m4b mka mp2 mp3 oga ogg opus pcm ra sph wav wma
    3gp asf avi f4v flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv rm rmvb ts vob webm wmv
    avif bmp gif heic ico jpeg jpg png psd svg tif tiff webp
    backup bak bk bkp old orig rej save swn swo swp temp tmp
    !qb !ut _copying_ aria2 crdownload download filepart incomplete inprogress opdownload part partial ytdl
    asc crc md5 md5sum sfv sha sha1 sha256 sha256sum sha512 sig
    done err lnk lock log nfo pid torrent url
    ds_store gitattributes gitignore gitkeep keep
"""
_PASSED_OVER = frozenset(_OTHER_KINDS.split())
_NOTES = re.compile(
    r"""(?: read[-_ ]?me(?:[-_. ].*)? | (?:un)?licen[cs]es?(?:[-_.](?:apache|bsd|cc|code|data|l?gpl|mit)\b.*)?
          | copying | copyright | notice | authors | contributing | change(?:log|s) | 说明
          | (?:md5|sha\d+|check)sums? | (?:(?:access|debug|download|error|output|run|sync)[-_.])?logs?(?:[-_][-_\d]+)?
        )(?:\.(?:txt|md|rst|html?|pdf|rtf))?
      | _success | _(?:common_)?metadata | nohup\.out | slurm-\d+\.out | thumbs\.db | desktop\.ini""",
    re.VERBOSE,
)
# Rotated logs, numbered backups, and what rsync and download tools are still writing.
_LEFTOVER = re.compile(r".*\.(?:log|bak|backup|old|tmp|part)[-_.]?(?:frag)?[-_.\d]+|\..+\.\w+\.\w{6}|.*\.info\.json")
_COMMON = frozenset(("srt", "vtt", "jsonl", "csv", "tsv", "parquet", "xml", "ttml"))


def is_transcript(path: str) -> bool:
    """False for audio, video, pictures, backups, unfinished downloads, logs, checksums and a folder's own notes."""
    name = names.file_name(path).lower()
    _, dot, extension = name.rpartition(".")
    if name.startswith(("._", "~$", ".#", ".~")) or name.endswith(("~", "#")) or (dot and extension in _PASSED_OVER):
        return False
    return (bool(dot) and extension in _COMMON) or not (_NOTES.fullmatch(name) or _LEFTOVER.fullmatch(name))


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
