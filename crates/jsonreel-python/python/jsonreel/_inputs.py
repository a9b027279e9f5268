"""Turns paths, globs, bytes and file objects into the reader's inputs."""

import errno
import glob
import gzip
import io
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias, cast

from ._native import Input
from ._protocols import Readable, StrPath

Text: TypeAlias = str | bytes | bytearray | Readable
Sources: TypeAlias = StrPath | Text | memoryview | Sequence["Sources"]


def expand(source: Sources) -> Iterator[Text]:
    """Each text of the source, in order, with globs replaced by their files."""
    if isinstance(source, (bytes, bytearray, Readable)):
        yield source
    elif isinstance(source, memoryview):
        yield source.tobytes()
    elif isinstance(source, (str, os.PathLike)):
        yield from _files(os.path.expanduser(source))
    elif isinstance(source, Sequence):
        for part in cast("Sequence[Sources]", source):
            yield from expand(part)
    else:
        raise TypeError(
            "a source is a path, a glob, bytes, an open binary file or a list of those, "
            f"not {type(source).__name__}"
        )


def _files(path: str) -> list[str]:
    if os.path.exists(path):
        return [path]
    files = sorted(name for name in glob.iglob(path, recursive=True) if not os.path.isdir(name))
    if not files:
        if path.lstrip().startswith(("{", "[{")):
            raise FileNotFoundError(errno.ENOENT, "A str is a path; give JSON text as bytes")
        raise FileNotFoundError(errno.ENOENT, "No file matches", path)
    return files


def is_stored_at(text: Text, path: Path) -> bool:
    """Whether `text` is read from the file at `path`, under any name."""
    name = getattr(text, "name", text)
    if isinstance(name, str) and os.path.isfile(name) and path.samefile(name):
        return True
    with suppress(AttributeError, OSError, ValueError):
        return os.path.samestat(os.fstat(cast(BinaryIO, text).fileno()), path.stat())
    return False


def to_input(text: Text) -> Input:
    if isinstance(text, bytes | bytearray):
        return Input.memory(text)
    if not isinstance(text, str):
        return _file_input(cast(BinaryIO, text))
    if os.path.isfile(text):
        return Input.path(text)
    # Python reads a FIFO, so that Ctrl-C ends a wait for it. The input owns and closes the file.
    return Input.pipe(io.FileIO(text).read, text)


def _file_input(file: BinaryIO) -> Input:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open in text mode; open it with 'rb'")
    name = str(getattr(file, "name", None) or getattr(file, "path", f"<{type(file).__name__}>"))
    if not _can_seek(file):
        # Unlike `read`, `read1` does not wait for more than has arrived.
        return Input.pipe(file.read1 if isinstance(file, io.BufferedReader) else file.read, name)
    start, lock = file.tell(), threading.Lock()

    def read_at(size: int, offset: int) -> bytes:
        with lock:
            file.seek(start + offset)
            return file.read(size)

    return Input.random_access(read_at, name)


def _can_seek(file: object) -> bool:
    # A `GzipFile` claims that it can, even over a pipe or an HTTP response.
    if isinstance(file, gzip.GzipFile):
        return _can_seek(file.fileobj)
    return hasattr(file, "seekable") and bool(file.seekable())
