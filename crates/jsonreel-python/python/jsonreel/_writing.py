"""`write`."""

import errno
import io
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from . import _native
from ._protocols import ArrowStream, StrPath, Writable

# These may lead to a file that the shell opened for appending, which must not be replaced.
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd")


def write(
    data: ArrowStream,
    destination: StrPath | Writable,
    *,
    rows: str | None = None,
    omit_nulls: bool = False,
) -> None:
    """Writes a table from jsonreel, PyArrow, Polars, DuckDB or pandas as JSON, batch by batch.

    A path is replaced whole or not at all. It gets one array if it ends in ".json", and otherwise
    lines; a further ".gz" or ".zst" compresses it. A binary file gets lines, and stays open.

    rows: "lines", "array" or a JSON Pointer such as "/data", instead of that choice.
    omit_nulls: leave out the keys whose value is null.
    """
    if not isinstance(data, ArrowStream):
        raise TypeError(f"{type(data).__name__} is not a table with `__arrow_c_stream__`")
    if isinstance(destination, io.TextIOBase):
        raise TypeError("the file is open in text mode; open it with 'wb'")
    if isinstance(destination, Writable):
        _native.write(data, partial(_send, destination), rows or "lines", omit_nulls, "")
        return
    path = Path(destination).expanduser()
    is_array = path.name.lower().removesuffix(".gz").removesuffix(".zst").endswith(".json")
    rows = rows or ("array" if is_array else "lines")
    with _replacing(path) as file:
        _native.write(data, partial(_send, file), rows, omit_nulls, path.suffix.lower())


def _send(file: Writable, text: bytes) -> int:
    written = file.write(text)
    # From a raw file None means that nothing fitted; from others, that they do not count.
    if written is None and isinstance(file, io.RawIOBase):
        raise BlockingIOError(errno.EAGAIN, "the file does not block, and is full")
    return len(text) if written is None else written


@contextmanager
def _replacing(path: Path) -> Iterator[Writable]:
    """A new file that takes the place of `path` if the block succeeds."""
    is_descriptor = any(path.is_relative_to(prefix) for prefix in _DESCRIPTORS)
    if is_descriptor or (path.exists() and not path.is_file()):
        with path.open("ab") as device:
            yield device
        return
    path = path.resolve()
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    temporary = path.with_name(f".jsonreel-{secrets.token_hex(8)}")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                shutil.copymode(path, temporary)
            yield file
        temporary.replace(path)
    except OSError as error:
        if error.filename == str(temporary):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
