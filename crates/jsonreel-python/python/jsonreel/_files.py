"""Paths, globs, bytes and file objects, in the forms that the native module takes."""

import errno
import glob
import gzip
import io
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, Protocol, TypeAlias, cast

from ._native import Input, list_files


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> int | None: ...


StrPath: TypeAlias = str | os.PathLike[str]
Bytes: TypeAlias = bytes | bytearray | memoryview
Sources: TypeAlias = StrPath | Bytes | Readable | Sequence["Sources"] | Iterator["Sources"]


def inputs(source: Sources) -> Iterator[Input]:
    """Each text of the source, in order, with globs and folders replaced by their files."""
    if isinstance(source, Bytes):
        yield Input.memory(source.tobytes() if isinstance(source, memoryview) else source)
    elif is_file_object(source, "read"):
        yield _file_input(cast(BinaryIO, source))
    elif isinstance(source, str | os.PathLike):
        yield from map(_path_input, list_files(_matches(os.path.expanduser(source))))
    elif isinstance(source, Sequence):
        for part in cast("Sequence[Sources]", source):
            yield from inputs(part)
    elif isinstance(source, Iterator):
        yield from _iterator_inputs(source)
    else:
        raise TypeError(
            "a source is a path, a glob, bytes, an open binary file, a list of those "
            f"or an iterator of bytes, not {type(source).__name__}"
        )


def _iterator_inputs(parts: Iterator[Sources]) -> Iterator[Input]:
    """Bytes are the chunks of one text, and anything else is a source of its own."""
    first = next(parts, b"")
    if isinstance(first, Bytes):
        chunks = filter(None, map(as_bytes, chain([first], parts)))
        yield Input.pipe(lambda _size: next(chunks, b""), "<chunks>", [])
    else:
        yield from inputs([first, *parts])


def as_bytes(chunk: object) -> bytes:
    if not isinstance(chunk, Bytes):
        raise TypeError(f"a chunk of a source is bytes, not {type(chunk).__name__}")
    return bytes(chunk)


def is_file_object(given: object, method: str) -> bool:
    # Some paths can read and write, and some open files are path-like.
    is_path = isinstance(given, os.PathLike) and not hasattr(given, "close")
    return hasattr(given, method) and not is_path


def _matches(path: str) -> list[str]:
    if os.path.exists(path):
        return [path]
    if matches := sorted(glob.iglob(path, recursive=True)):
        return matches
    if path.lstrip().startswith(("{", "[{")):
        raise FileNotFoundError(errno.ENOENT, "A str is a path; give JSON text as bytes")
    if re.match(r"[\w+]+://", path):
        raise FileNotFoundError(errno.ENOENT, "Open a URL first, as with urlopen or fsspec.open")
    raise FileNotFoundError(errno.ENOENT, "No file matches", path)


def _path_input(path: str) -> Input:
    if os.path.isfile(path):
        return Input.path(path)
    # Python reads a FIFO, so that Ctrl-C ends a wait for it. The input owns and closes the file.
    return Input.pipe(partial(_receive, io.FileIO(path)), path, [])


def _file_input(file: BinaryIO) -> Input:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open in text mode; open it with 'rb'")
    name = str(getattr(file, "name", None) or getattr(file, "path", f"<{type(file).__name__}>"))
    if isinstance(getattr(file, "name", None), int):
        name = f"<file descriptor {file.name}>"
    paths = [os.path.abspath(name)] if os.path.isfile(name) else []
    # Asked for its descriptor, a spooled file would move to the disk.
    if not isinstance(file, SpooledTemporaryFile):
        with suppress(AttributeError, NotImplementedError, OSError, ValueError):
            paths.append(f"/dev/fd/{file.fileno()}")
    if not _can_seek(file):
        return Input.pipe(partial(_receive, file), name, paths)
    start, lock, owner = file.tell(), threading.Lock(), os.getpid()
    known_end = _stored_size(file)

    def read_at(size: int, offset: int) -> bytes:
        nonlocal known_end
        if os.getpid() != owner and not isinstance(file, io.BytesIO):
            raise OSError(f"{name} shares its position with the parent process; open it again")
        with lock:
            file.seek(start + offset)
            if text := file.read(size):
                known_end = max(known_end, start + offset + len(text))
            elif start + offset < known_end:
                raise cut_short(name)
            return text

    return Input.random_access(read_at, name, paths)


def cut_short(name: str) -> OSError:
    return OSError(f"{name}: the file was cut short while it was being read")


def _stored_size(file: object) -> int:
    """The size of a plain file on a disk, and otherwise 0."""
    raw = getattr(file, "raw", file)
    if not isinstance(raw, io.FileIO):
        return 0
    status = os.fstat(raw.fileno())
    # Files that the system makes up have no blocks, and claim any size.
    return status.st_size if getattr(status, "st_blocks", 1) else 0


def _can_seek(file: object) -> bool:
    # A `GzipFile` claims that it can, even over a pipe or an HTTP response.
    if isinstance(file, gzip.GzipFile):
        return _can_seek(file.fileobj)
    # The member of a tar stream raises an error when it is asked.
    with suppress(AttributeError, NotImplementedError, OSError):
        return cast(BinaryIO, file).seekable()
    return False


def _receive(pipe: Readable, size: int) -> bytes:
    """The next bytes, waiting for them even if the pipe does not block."""
    # A wrapper or a subclass may change what `read` gives, and leave `read1` as it was.
    methods = vars(next((each for each in type(pipe).__mro__ if "read" in vars(each)), object))
    while True:
        with suppress(BlockingIOError):
            if "read1" in methods:
                # `read1` takes only what has arrived, but cannot tell "nothing yet" from the end.
                text: bytes | None = methods["read1"](pipe, size) or pipe.read(1)
            else:
                text = pipe.read(size)
            if text is not None:
                return text
        time.sleep(0.002)


def send(file: Writable, text: bytes) -> int:
    """Writes some of the text, and says how much."""
    written = file.write(text)
    # From a raw file None means that nothing fitted.
    if written is None and isinstance(file, io.RawIOBase):
        raise BlockingIOError(errno.EAGAIN, "the file does not block, and is full")
    # Others return None or True, because they take everything and do not count.
    return min(written, len(text)) if type(written) is int else len(text)
