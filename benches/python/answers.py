"""Scratch files, and the answer by which each job's result is compared."""

import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.csv
import pyarrow.parquet

_SCRATCH = tempfile.TemporaryDirectory()
SCRATCH = Path(_SCRATCH.name)
# Emptied before each job.
OUT = SCRATCH / "out"
OUT.mkdir()
# A job that measures memory leaves its peak here, in KiB.
PEAK = OUT / "peak"
_CSV = pyarrow.csv.ParseOptions(newlines_in_values=True)
_CELLS = pyarrow.csv.ConvertOptions(strings_can_be_null=True)


def stored_table(path: Path) -> pyarrow.Table:
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path)
    opener = pyarrow.ipc.open_file if path.suffix == ".arrow" else pyarrow.ipc.open_stream
    return opener(path).read_all()


def _values(path: Path) -> Iterator[Any]:
    """The JSON values in a file, each on lines of its own. Numbers are floats, as in jq."""
    text, end = pyarrow.input_stream(path).read().decode().rstrip(), -1
    decoder = json.JSONDecoder(parse_int=float)
    while end + 1 < len(text):
        value, end = decoder.raw_decode(text, end + 1)
        yield value


def of_text(path: Path) -> str:
    return hashlib.sha256(repr(list(_values(path))).encode()).hexdigest()


def of_table(data: Any) -> list[Any]:
    """The number of rows, and of values in each column. The libraries' types differ."""
    table = pyarrow.table(data)
    counts = {name: len(table) - table[name].null_count for name in table.column_names}
    return [len(table), {name: count for name, count in counts.items() if count}]


def of_file(path: Path) -> list[Any]:
    """The same, for a table in a file."""
    if path.suffix in (".parquet", ".arrow", ".arrows"):
        return of_table(stored_table(path))
    if path.suffix == ".csv":
        return of_table(pyarrow.csv.read_csv(path, parse_options=_CSV, convert_options=_CELLS))
    rows = next(_values(path)) if path.suffix == ".json" else list(_values(path))
    counts = Counter(key for row in rows for key, value in row.items() if value is not None)
    return [len(rows), counts]


def of_objects(again: Callable[[], Iterable[Any]]) -> str:
    """Unlike `==`, their text tells 1 from 1.0."""
    return hashlib.sha256(json.dumps(list(again())).encode()).hexdigest()


ANSWERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["minify", "pretty", "get", "pick", "query"], of_text),
    **dict.fromkeys(["read", "read_bytes", "read_object", "read_as", "read_column"], of_table),
    "read_where": of_table,
    **dict.fromkeys(["convert", "to_parquet", "write", "write_frame", "written"], of_file),
    **dict.fromkeys(["loads", "loads_fields", "items"], of_objects),
    "digest": lambda path: hashlib.sha256(path.read_bytes()).hexdigest(),
    **dict.fromkeys(["sniff", "schema"], sorted),
    **dict.fromkeys(["load", "load_as"], lambda answer: answer()),
}
