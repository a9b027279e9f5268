"""What pandas, Polars and DuckDB would lose, unseen, on the way to or from Arrow."""

import re
import sys
from datetime import date, time, timedelta
from typing import Any

# DuckDB drops the offset of the first, wraps the second, and gives the rest in its own encodings.
_CHANGED_BY_DUCKDB = {"time with time zone", "uhugeint", "bit", "bignum", "varint", "variant"}


def to_pandas(table: Any) -> Any:
    """By default PyArrow makes floats of integers beside a null, which rounds 64-bit ids."""
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]
    import pyarrow as pa

    frame = table.to_pandas(integer_object_nulls=True, maps_as_pydicts="strict")
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_integer(column.type) and column.null_count:
            nullable = pd.api.types.pandas_dtype(
                str(column.type).replace("u", "U").replace("i", "I")
            )
            frame[name] = nullable.__from_arrow__(column)
    return frame


def exportable(data: Any) -> Any:
    """A table whose Arrow stream holds all of `data`. Otherwise, the error names the column."""
    if _is(data, "pandas", "DataFrame"):
        return _from_pandas(_with_index_as_columns(data))
    if any(_is(data, "pyarrow", kind) for kind in ("Table", "RecordBatch", "RecordBatchReader")):
        return _with_range_as_column(data)
    if _is(data, "polars", "DataFrame"):
        for name, column_type in data.schema.items():
            if column_type.is_object():
                raise ValueError(f'column "{name}" holds Python objects; convert them first')
    if _is(data, "duckdb", "DuckDBPyRelation"):
        for name, column_type in zip(data.columns, data.types, strict=True):
            if _is_changed_by_duckdb(column_type):
                raise ValueError(
                    f'column "{name}" is {column_type}, which DuckDB changes on the way to Arrow; '
                    "cast it to VARCHAR"
                )
    return data


def _is(data: object, module: str, name: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _is_changed_by_duckdb(column_type: Any) -> bool:
    if column_type.id in ("array", "list", "map", "struct", "tuple", "union"):
        children = (child for _, child in column_type.children if hasattr(child, "id"))
        return any(map(_is_changed_by_duckdb, children))
    return column_type.id in _CHANGED_BY_DUCKDB


def _with_index_as_columns(frame: Any) -> Any:
    """A named index is data. Unnamed integers are only the rows' former positions."""
    flat = frame.reset_index(drop=True)
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is None:
            if values.dtype.kind not in "iu" and len(values):
                raise ValueError(
                    f"the index holds {values.dtype} values but has no name; "
                    "call rename_axis(name) to write it, or reset_index(drop=True) to leave it out"
                )
        elif name not in flat.columns:
            flat[name] = values
        elif not flat[name].equals(values.to_series(index=flat.index)):
            raise ValueError(f"the index and a column are both named {name!r}, and differ")
    return flat


def _with_range_as_column(data: Any) -> Any:
    """PyArrow keeps a named `RangeIndex` in the schema's metadata alone."""
    import pyarrow as pa

    match (data.schema.pandas_metadata or {}).get("index_columns"):
        case [{"name": name, "start": start, "stop": stop, "step": step}] if name is not None:
            name, index = str(name), range(start, stop, step)
        case _:
            return data
    if _is(data, "pyarrow", "RecordBatchReader"):
        raise ValueError(
            f"a stream cannot tell whether the pandas index {name!r} still fits its rows; "
            "write its read_all(), or make it from frame.reset_index()"
        )
    values = pa.array(index, pa.int64())
    if not data.num_columns:
        return pa.table({name: values})
    # pandas too ignores an index of the wrong length, as is left after filtering.
    if len(index) != data.num_rows:
        return data
    if name not in data.schema.names:
        return data.append_column(name, values)
    if data[name].to_pylist() != list(index):
        raise ValueError(f"the index and a column are both named {name!r}, and differ")
    return data


def _from_pandas(frame: Any) -> Any:
    # pandas itself needs PyArrow for this, which names the column in every error but one.
    import pyarrow as pa

    try:
        table = pa.table(frame)
    except OverflowError:
        for name, column in frame.items():
            try:
                pa.array(column)
            except OverflowError:
                raise ValueError(f'column "{name}" has an integer of over 64 bits') from None
        raise
    # PyArrow casts a column of objects to the type of the first, even if a time is lost.
    for (name, given), cast in zip(frame.items(), table.columns, strict=True):
        has_times = given.dtype == object and re.search("date|time|duration", str(cast.type))
        if has_times and not all(map(_keeps_times, given, cast.to_pylist())):
            raise ValueError(
                f'column "{name}" has dates or times that no one Arrow type holds; '
                "convert them to one kind, or to strings"
            )
    return table


def _keeps_times(given: Any, cast: object) -> bool:
    if isinstance(cast, dict) and isinstance(given, dict):
        return all(_keeps_times(given.get(key), value) for key, value in cast.items())
    if isinstance(cast, list):
        return all(map(_keeps_times, given, cast))
    return not isinstance(cast, date | time | timedelta) or bool(given == cast)
