"""Local files as they were at one moment. A dataset remembers each file's footer, and fails once a run replaces it."""

import os
import resource
import weakref

import pyarrow as pa
import pyarrow.fs
from fsspec.implementations.local import LocalFileSystem


def snapshot(paths: list[str]) -> pyarrow.fs.FileSystem:
    """Holds the files open. Where there are too many, it holds the last, which are those that most runs replace."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 8
    return pyarrow.fs.PyFileSystem(_OpenFiles(paths[-most:]))


class _OpenFiles(pyarrow.fs.FSSpecHandler):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(LocalFileSystem())
        self._descriptors: dict[str, int] = {}
        for path in paths:
            self._descriptors[path] = os.open(path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptors[path])

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return _OpenFiles, (list(self._descriptors),)

    def open_input_file(self, path: str) -> pa.NativeFile:
        return pa.OSFile(f"/dev/fd/{self._descriptors[path]}" if path in self._descriptors else path)
