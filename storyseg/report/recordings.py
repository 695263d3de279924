"""The recording that lies beside a transcript."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

VIDEO = ("mp4", "m4v", "webm", "mov", "mkv", "ogv")
AUDIO = ("mp3", "m4a", "wav", "flac", "ogg", "opus", "aac")


class Recording(NamedTuple):
    name: str
    is_video: bool
    urls: tuple[str, ...]  # relative, for a drive that is mounted elsewhere; then absolute, for a site that was moved


def find_recording(program_id: str, source: str, pages: Path) -> Recording | None:
    """The file beside `source` that is named after the program, with the URLs by which a page in `pages` reaches it."""
    if not os.path.isabs(source):
        return None
    name = Path(source).name if os.path.isabs(program_id) and ".jsonl" not in source else Path(program_id).name
    if part := re.search(r"\.\w+#([^/]+)$", program_id):
        name = part[1]  # one of several recordings in a file
    while name:
        for extension in (*VIDEO, *AUDIO, *map(str.upper, VIDEO + AUDIO)):
            path = Path(source).parent / f"{name}.{extension}"
            if os.path.isfile(path):
                relative = quote(os.fsencode(Path(os.path.relpath(path, pages.resolve())).as_posix()))
                return Recording(path.name, extension.lower() in VIDEO, (relative, path.as_uri()))
        name, _, ending = name.rpartition(".")
        if ending.isdigit():  # part of a date, not an extension or a language
            break
    return None
