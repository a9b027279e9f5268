"""`write`."""

import errno
import io
import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from . import _native
from ._protocols import ArrowStream, StrPath, Writable

# These may lead to a file that the shell opened for appending, which must not be replaced.
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd")
_NOT_JSON = (".parquet", ".pq", ".arrow", ".arrows", ".feather", ".ipc")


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
    name = re.sub(r"\.(gz|zstd?)$", "", path.name.lower())
    if name.endswith(_NOT_JSON):
        raise ValueError(
            f"this writes JSON, which does not belong in {path}; PyArrow can write that"
        )
    rows = rows or ("array" if name.endswith(".json") else "lines")
    with _replacing(path) as file:
        _native.write(data, partial(_send, file), rows, omit_nulls, path.suffix.lower())


def _send(file: Writable, text: bytes) -> int:
    written = file.write(text)
    # From a raw file None means that nothing fitted.
    if written is None and isinstance(file, io.RawIOBase):
        raise BlockingIOError(errno.EAGAIN, "the file does not block, and is full")
    # Others return None or True, because they take everything and do not count.
    return min(written, len(text)) if type(written) is int else len(text)


@contextmanager
def _replacing(path: Path) -> Iterator[Writable]:
    """A new file that takes the place of `path` if the block succeeds."""
    is_descriptor = any(path.is_relative_to(prefix) for prefix in _DESCRIPTORS)
    if is_descriptor or (path.exists() and not path.is_file()):
        with path.open("ab") as device:
            yield device
        return
    path = path.resolve()
    old = path.stat() if path.exists() else None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    temporary = path.with_name(f".jsonreel-{secrets.token_hex(8)}")
    try:
        # Nobody else may open the new file before it has the old one's permissions.
        with open(temporary, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
            if old:
                _inherit(temporary, old)
            yield file
            if old:
                # The old contents go only once the new ones would survive a crash.
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.filename == str(temporary):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def _inherit(path: Path, old: os.stat_result) -> None:
    if hasattr(os, "chown"):
        # Others may keep a group only if they are in it, and only root may give a file away.
        for owner in (-1, old.st_uid):
            with suppress(OSError):
                os.chown(path, owner, old.st_gid)
    path.chmod(stat.S_IMODE(old.st_mode))
