"""Finds files through `pyarrow.fs`, and cuts them into the pieces that tasks read."""

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import TypeVar
from urllib.parse import quote

from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType, LocalFileSystem
from pyspark.sql.datasource import InputPartition

from .._native import Input
from ._options import Options

# Planning a million tasks would take longer than reading any data that needs them.
_MOST_SPLITS_OF_A_FILE = 1_000_000

_T = TypeVar("_T")


@dataclass
class Piece(InputPartition):
    """A whole file, or its lines that start in the byte range `split`."""

    filesystem: FileSystem
    path: str
    size: int
    split: tuple[int, int] | None = None

    @contextmanager
    def open(self) -> Iterator[Input]:
        with self.filesystem.open_input_file(self.path) as file:
            yield Input.random_access(file.read_at, self.path, self.size, self.split)


def for_each(work: Callable[[Piece], _T], files: Iterable[Piece]) -> list[_T]:
    """The results in order. Threads hide the latency of an object store."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, files))


def find(paths: list[str]) -> list[Piece]:
    """The files of each path, directory or glob, sorted by name."""
    files: list[Piece] = []
    for given in paths:
        filesystem, path = _resolve(given)
        matches = _matches(filesystem, path)
        if not matches:
            raise FileNotFoundError(errno.ENOENT, "No file matches", path)
        found = [file for match in matches for file in _files_in(filesystem, match)]
        files += [Piece(filesystem, file.path, file.size) for file in found]
    return files


def _resolve(path: str) -> tuple[FileSystem, str]:
    uri = re.fullmatch(r"([\w+.-]{2,}:(?://[^/?]*|(?=/)))(.*?)(\?\w+=.*)?", path)
    if uri is None:
        return LocalFileSystem(), os.path.abspath(path)
    # Left as they are, the "?" of a glob and the "#" of a name would cut the path short.
    store, name, query = uri.groups("")
    filesystem, path = FileSystem.from_uri(store + quote(name, safe="/%:=") + query)
    return filesystem, path


def _matches(filesystem: FileSystem, path: str) -> list[FileInfo]:
    literal = filesystem.get_file_info(path)
    if literal.type != FileType.NotFound:
        return [literal]
    parent, _, pattern = path.rstrip("/").rpartition("/")
    if not re.search(r"[*?\[]", path):
        return []
    folders = [info for info in _matches(filesystem, parent or "/") if not info.is_file]
    children = [child for folder in folders for child in _children(filesystem, folder, pattern)]
    return [child for child in children if fnmatchcase(child.base_name, pattern)]


def _files_in(filesystem: FileSystem, info: FileInfo) -> Iterator[FileInfo]:
    if info.type == FileType.Directory:
        for child in _children(filesystem, info):
            yield from _files_in(filesystem, child)
    else:
        yield info


def _children(filesystem: FileSystem, folder: FileInfo, pattern: str = "") -> list[FileInfo]:
    """Leaves out what Spark does, such as `_SUCCESS`, unless `pattern` asks for such names."""

    def is_hidden(name: str) -> bool:
        is_marked = name.startswith(".") or (name.startswith("_") and "=" not in name)
        return (is_marked and name[0] != pattern[:1]) or name.endswith("._COPYING_")

    listed = filesystem.get_file_info(FileSelector(folder.path))
    return sorted((info for info in listed if not is_hidden(info.base_name)), key=lambda i: i.path)


def cut(files: list[Piece], options: Options, framing: str | None) -> list[Piece]:
    """Byte ranges of the plain lines files, and the other files whole."""
    step = options.split_bytes

    def pieces(file: Piece) -> list[Piece]:
        if file.size <= step or framing not in (None, "lines"):
            return [file]
        with file.open() as text:
            if not text.is_splittable():
                return [file]
        if file.size > step * _MOST_SPLITS_OF_A_FILE:
            raise ValueError(f"splitBytes={step} cuts {file.path} into over a million tasks")
        starts = range(0, file.size, step)
        return [replace(file, split=(start, min(start + step, file.size))) for start in starts]

    return [piece for file_pieces in for_each(pieces, files) for piece in file_pieces]
