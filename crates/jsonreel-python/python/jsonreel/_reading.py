"""`read_table`, `scan` and `sniff`."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from . import _native
from ._inputs import Sources, Text, expand, is_stored_at, to_input
from ._native import Error, Format, Scan, Source, Table
from ._protocols import ArrowSchema, StrPath


class Options(TypedDict, total=False):
    """The keyword arguments of `read_table`, `scan` and `sniff`. None means the default.

    schema: a `Format`, the path of a saved one, or an Arrow schema. Default: sniff.
    types: types for some columns, as in `{"day": "date", "user.id": pyarrow.int32()}`.
    columns: the only columns to read, in this order.
    rows: where the rows are: a JSON Pointer such as "/data", "lines", "array" or "concatenated".
    limit: stop after this many rows.
    sample: how many rows of each file to sniff, or "all". Default: 16,384.
    threads: how many threads decode a lines file. Default: one for each core.
    rejects: skip bad lines, and save them at this path or pass each `Error` to this function.
    """

    schema: Format | ArrowSchema | StrPath | None
    types: Mapping[str, str | ArrowSchema] | None
    columns: Sequence[str] | None
    rows: str | None
    limit: int | None
    sample: int | Literal["all"] | None
    threads: int | None
    rejects: StrPath | Callable[[Error], object] | None


def read_table(source: Sources, **options: Unpack[Options]) -> Table:
    """Reads a whole table, with the types that sniffing every row would give.

    `source` is a path, a glob, bytes, an open binary file or a list of those; plain, gzip or zstd.
    The options are schema, types, columns, rows, limit, sample, threads and rejects: see `Options`.
    """
    return _open(source, options).read_table()


def scan(source: Sources, **options: Unpack[Options]) -> Scan:
    """Sniffs a table now, and streams it in batches when it is iterated or handed to a library.

    It takes what `read_table` takes. Batches cannot be taken back, so a key or value outside the
    sample raises `DriftError`; `sample="all"` rules that out.
    """
    return _native.scan(_open(source, options))


def sniff(source: Sources, **options: Unpack[Options]) -> Format:
    """Finds the framing and columns of the sample. It takes what `read_table` takes."""
    return _open(source, options).sniff()


def _open(source: Sources, options: Options) -> Source:
    if unknown := options.keys() - Options.__optional_keys__:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {known}")
    texts = list(expand(source))
    arguments: dict[str, Any] = dict(options)
    schema, types, rejects = options.get("schema"), options.get("types"), options.get("rejects")
    if isinstance(schema, str | os.PathLike):
        arguments["schema"] = Format.from_json(Path(schema).expanduser().read_text("utf-8"))
    if types is not None:
        arguments["types"] = dict(types)
    if rejects is not None and not callable(rejects):
        arguments["rejects"] = _saver(Path(rejects).expanduser().absolute(), texts)
    return Source([to_input(text) for text in texts], **arguments)


def _saver(path: Path, texts: list[Text]) -> Callable[[Error], None]:
    """Empties the file, and returns a function that adds a skipped line to it."""
    if path.is_file() and any(is_stored_at(text, path) for text in texts):
        raise ValueError(f"{path} is an input, so it cannot also take the rejects")
    path.write_bytes(b"")

    # A scan has no certain end at which to close the file, so it is never left open.
    def save(error: Error) -> None:
        with path.open("ab") as file:
            file.write((error.bad_line or b"") + b"\n")

    return save
