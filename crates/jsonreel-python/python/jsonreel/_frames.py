"""What pandas, Polars and DuckDB would lose, unseen, on the way to or from Arrow."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

# DuckDB drops the offset of the first, wraps the second, and gives the rest in its own encodings.
_CHANGED_BY_DUCKDB = {"time with time zone", "uhugeint", "bit", "bignum", "varint", "variant"}
_JSON_TEXT = {b"ARROW:extension:name": b"arrow.json"}
# Programs print floats with up to this many digits.
_FLOAT_DIGITS = 17


def to_pandas(table: Any) -> Any:
    """By default PyArrow makes floats of integers beside a null, which rounds 64-bit ids, and
    leaves JSON text in its quotes."""
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]
    import pyarrow as pa

    frame = table.to_pandas(integer_object_nulls=True, maps_as_pydicts="strict")
    for field, column in zip(table.schema, table.columns, strict=True):
        name = field.name
        if decode := _decoder(field):
            cells = zip(frame[name], column.is_valid().to_pylist(), strict=True)
            try:
                values = [decode(cell) if is_valid else None for cell, is_valid in cells]
            except (ArithmeticError, RecursionError, ValueError) as cause:
                raise ValueError(
                    f'column "{name}" has a value too long or too deep for Python; '
                    "declare it a string"
                ) from cause
            frame[name] = pd.Series(values, dtype=object)
        elif pa.types.is_integer(column.type) and column.null_count:
            nullable = pd.api.types.pandas_dtype(
                str(column.type).replace("u", "U").replace("i", "I")
            )
            frame[name] = nullable.__from_arrow__(column)
    return frame


def _decoder(field: Any) -> Callable[[Any], Any] | None:
    """What turns the JSON text in a value of this field into objects, if it has any."""
    import pyarrow as pa

    kind = field.type
    if getattr(kind, "extension_name", None) == "arrow.json" or field.metadata == _JSON_TEXT:
        return _unless_null(json.JSONDecoder(parse_float=_fraction).decode)
    if pa.types.is_struct(kind) and (of := {f.name: d for f in kind if (d := _decoder(f))}):
        return _unless_null(lambda row: row | {key: of[key](row[key]) for key in of})
    if pa.types.is_map(kind) and (of_item := _decoder(kind.item_field)):
        return _unless_null(lambda items: {key: of_item(item) for key, item in items.items()})
    if pa.types.is_list(kind) and (of_element := _decoder(kind.value_field)):
        return _unless_null(lambda elements: list(map(of_element, elements)))
    return None


def _unless_null(decode: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value is None else decode(value)


def _fraction(text: str) -> float | Decimal:
    """A float, unless that would change the number."""
    exact, nearest = Decimal(text), float(text)
    digits = len("".join(map(str, exact.as_tuple().digits)).rstrip("0"))
    is_kept = digits <= _FLOAT_DIGITS and Decimal(f"{nearest:.{digits}g}") == exact
    return nearest if is_kept else exact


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
    # pandas itself needs PyArrow for this.
    import pyarrow as pa

    of_objects = [at for at, dtype in enumerate(frame.dtypes) if dtype == "object"]
    typed = frame.copy(deep=False)
    for at in of_objects:
        typed.isetitem(at, False)
    table = pa.table(typed)
    for at in of_objects:
        table = table.set_column(at, *_from_objects(table.field(at).name, frame.iloc[:, at]))
    return table


def _from_objects(name: str, values: Any) -> tuple[Any, Any]:
    """A field and its column: of the Arrow type that holds every value, or else of JSON text."""
    import pyarrow as pa

    with suppress(pa.ArrowException, ValueError, OverflowError):
        cast = pa.array(values, from_pandas=True)
        may_differ = re.search("date|time|duration|double|float", str(cast.type))
        if not may_differ or all(map(_is_kept, values, cast.to_pylist())):
            return pa.field(name, cast.type), cast
    try:
        texts = pa.array([None if _is_missing(v) else _json_of(v) for v in values], pa.string())
    except (RecursionError, ValueError) as cause:
        raise ValueError(
            f'column "{name}" has values that neither JSON nor one Arrow type holds; '
            "convert them to one kind, or to strings"
        ) from cause
    return pa.field(name, texts.type, metadata=_JSON_TEXT), texts


def _json_of(value: Any) -> str:
    """`json.dumps` has no Decimals or missing values, and would make strings of any keys."""
    if (_is(value, "numpy", "ndarray") or _is(value, "numpy", "generic")) and (
        value.dtype.kind in "biufOU"
    ):
        value = value.tolist()
    match value:
        case _ if _is_missing(value):
            return "null"
        case str() | int() | float():
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
        case Decimal() if value.is_finite():
            return str(value)
        case list() | tuple():
            return "[" + ",".join(map(_json_of, value)) + "]"
        case dict() if all(isinstance(key, str) for key in value):
            return "{" + ",".join(f"{_json_of(k)}:{_json_of(v)}" for k, v in value.items()) + "}"
    raise ValueError(f"JSON cannot hold this {type(value).__name__}")


def _is_missing(value: Any) -> bool:
    pd = sys.modules["pandas"]
    return bool(pd.api.types.is_scalar(value) and pd.isna(value))


def _is_kept(given: Any, cast: object) -> bool:
    """PyArrow casts objects to one type, even if a time is lost or True becomes 1.0."""
    if isinstance(cast, dict) and isinstance(given, dict):
        return all(_is_kept(given.get(key), value) for key, value in cast.items())
    if isinstance(cast, list):
        return all(map(_is_kept, given, cast))
    if isinstance(cast, float):
        return not (isinstance(given, bool) or _is(given, "numpy", "bool_"))
    return not isinstance(cast, date | time | timedelta) or bool(given == cast)
