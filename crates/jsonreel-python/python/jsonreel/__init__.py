"""JSON and NDJSON of any size, as Python objects or Arrow tables, with no silent loss.

`items` streams objects, and `loads` reads one text. Tables and scans speak Arrow's PyCapsule
interface, so `pyarrow.table(...)`, `polars.DataFrame(...)` and DuckDB take them without a copy.
"""

import io
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Literal, Protocol, SupportsIndex, TypedDict, Unpack, cast, overload

from . import _native
from ._asynchronous import AsyncItems, AsyncSource, is_asynchronous
from ._errors import DriftError, Error, JSONDecodeError, warn
from ._files import Sources, StrPath, Writable, inputs, is_file_object, send
from ._frames import exportable
from ._native import Batch, Format, Items, Scan, Table, loads

__version__ = _native.VERSION

__all__ = [
    "Batch",
    "DriftError",
    "Error",
    "Format",
    "ItemOptions",
    "JSONDecodeError",
    "Options",
    "Scan",
    "Table",
    "items",
    "loads",
    "read_table",
    "scan",
    "sniff",
    "write",
]


class _ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class _ReadOptions(TypedDict, total=False):
    lenient: bool | None
    rejects: StrPath | Callable[[Error], object] | None
    threads: int | None
    where: str | None


class ItemOptions(_ReadOptions, total=False):
    """The keyword arguments of `items`: `lenient`, `rejects` and `threads` as in `Options`, and

    where: keep only the matches that pass this JSONPath filter, such as "@.status >= 500".
    decimal: read a number with a fraction or an exponent as a `Decimal`.
    """

    decimal: bool | None


class Options(_ReadOptions, total=False):
    """The keyword arguments of `read_table`, `scan` and `sniff`. None means the default.

    schema: a `Format`, the path of a saved one, or an Arrow schema. Default: sniff.
    types: types for some columns, as in `{"day": "date", "user.id": pyarrow.int32()}`.
    columns: the only columns to read, in this order. "user.id" reaches a nested field.
    where: keep only the rows that pass this JSONPath filter, such as "@.status >= 500".
    rows: where the rows are: a query such as "$.data[*]", a JSON Pointer such as "/data", or
        "lines", "array", "concatenated", or pandas' "columns" or "split".
    key_column: the rows are the members of an object, and this column gets their keys.
    header: the rows are arrays, and the first names the columns.
    file_column: this column gets the name of each row's file.
    limit: stop after this many rows.
    sample: how many rows of each file to sniff, or "all". Default: 16,384.
    lenient: allow comments, trailing commas, half a surrogate pair and a repeated key.
    salvage: keep the whole rows of an array that was cut off, with a warning.
    threads: how many threads parse the rows. Default: one for each core.
    rejects: skip bad lines, and save them at this path or pass each `Error` to this function.
    """

    schema: Format | _ArrowSchema | StrPath | None
    types: Mapping[str, str | _ArrowSchema] | None
    columns: Sequence[str] | None
    rows: str | None
    key_column: str | None
    header: bool | None
    file_column: str | None
    limit: int | None
    sample: int | Literal["all"] | None
    salvage: bool | None


@overload
def items(source: AsyncSource, query: str = "$", **options: Unpack[ItemOptions]) -> AsyncItems: ...
@overload
def items(source: Sources, query: str = "$", **options: Unpack[ItemOptions]) -> Items: ...
def items(
    source: Sources | AsyncSource, query: str = "$", **options: Unpack[ItemOptions]
) -> Items | AsyncItems:
    """Yields each match of a JSONPath or JSON Pointer as plain objects, in constant memory.

    The query applies to every top-level value, so by default it yields the lines of NDJSON.
    `source` is what `read_table` takes, or for `async for` an async iterable or stream of bytes.
    For the options, see `ItemOptions`.
    """
    arguments = _arguments(options, ItemOptions)
    if is_asynchronous(source):
        return AsyncItems(Items(None, query, **arguments), cast(AsyncSource, source))
    return Items(list(inputs(cast(Sources, source))), query, **arguments)


def read_table(source: Sources, **options: Unpack[Options]) -> Table:
    """Reads a whole table, with the types that sniffing every row would give.

    `source` is a file, a folder, a glob, bytes, an open binary file, a list of those, or an
    iterator over the chunks of one text. For the options, see `Options`.
    """
    return _native.read_table(_open(source, options))


def scan(source: Sources, **options: Unpack[Options]) -> Scan:
    """Sniffs a table now, and streams it in batches when it is iterated or handed to a library.

    It takes what `read_table` takes. Batches cannot be taken back, so a key or value outside the
    sample raises `DriftError`; `sample="all"` rules that out.
    """
    return _native.scan(_open(source, options))


def sniff(source: Sources, **options: Unpack[Options]) -> Format:
    """Finds the framing and columns of the sample. It takes what `read_table` takes."""
    found = _open(source, options).sniff()
    for advice in found._advice:
        warn(advice)
    return found


def _open(source: Sources, options: Options) -> _native.Source:
    arguments = _arguments(options, Options)
    return _native.Source(list(inputs(source)), **arguments)


def _arguments(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    """The options that were given, as the native module takes them."""
    if unknown := options.keys() - known.__annotations__:
        names = ", ".join(sorted(known.__annotations__))
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {names}")
    arguments = {name: value for name, value in options.items() if value is not None}
    for name, value in arguments.items():
        if expected := _expected_instead(name, value):
            raise TypeError(f"{name} takes {expected}, not {value!r}")
    for name in ("schema", "rejects"):
        if isinstance(path := arguments.get(name), str | os.PathLike):
            arguments[name] = Path(path).expanduser().absolute()
    if "types" in arguments:
        arguments["types"] = dict(arguments["types"])
    return arguments


def _expected_instead(option: str, value: object) -> str | None:
    """For the usual slips, which the native module would refuse without naming the option."""
    match option, value:
        case "threads" | "limit", _ if not isinstance(value, SupportsIndex) or int(value) < 0:
            return "a count from 0, or None"
        case "columns", str():
            return "a list of names"
        case "rejects", _ if not (callable(value) or isinstance(value, str | os.PathLike)):
            return "a path or a function"
    return None


def write(
    data: _ArrowStream,
    destination: StrPath | Writable,
    *,
    rows: str | None = None,
    omit_nulls: bool = False,
    nan: Literal["null", "string"] | None = None,
    bytes: Literal["base64", "hex"] | None = None,
    threads: int | None = None,
) -> None:
    """Writes a table from jsonreel, PyArrow, Polars, DuckDB or pandas as JSON, batch by batch.

    A path is replaced whole or not at all. It gets one array if it ends in ".json", and otherwise
    lines; a further ".gz", ".zst", ".bz2" or ".xz" compresses it. A binary file gets lines, and
    stays open.

    rows: "lines", "array" or a JSON Pointer such as "/data", instead of that choice.
    omit_nulls: leave out the keys whose value is null.
    nan: what to write for NaN and infinity, which are otherwise refused.
    bytes: how to write binary columns, which otherwise must hold UTF-8.
    threads: how many threads spell the rows. Default: one for each core.
    """
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"{type(data).__name__} is not a table with `__arrow_c_stream__`")
    if isinstance(destination, io.TextIOBase):
        raise TypeError("the file is open in text mode; open it with 'wb'")
    data = exportable(data)
    if is_file_object(destination, "write"):
        sink = partial(send, cast(Writable, destination))
        return _native.write(data, sink, rows, omit_nulls, nan, bytes, threads)
    path = Path(cast(StrPath, destination)).expanduser()
    # Python waits for a FIFO's reader, so that Ctrl-C ends the wait.
    with path.open("ab") if path.is_fifo() else nullcontext():
        _native.write(data, str(path), rows, omit_nulls, nan, bytes, threads)
