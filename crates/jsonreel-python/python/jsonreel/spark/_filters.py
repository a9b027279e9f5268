"""Spark's filters as JSONPath, which drops rows before any column is built.

JSONPath sees the text, and Spark the value that it is converted to. So a row is dropped only if
Spark is sure to drop it, and Spark tests the rest again. A comparison of two kinds of value is
false in JSONPath, which keeps NaN, `"12"` in a column of integers, and `12` in one of strings.
"""

import json
import math
from typing import Any

import pyarrow as pa
from pyspark.sql import datasource as spark

# A query has a limit on its length, and is run for every row.
_LONGEST_TEST = 1000
_MOST_TESTS = 16


def as_json_path(filters: list[spark.Filter], schema: pa.Schema) -> list[str]:
    """Tests that every row passes if it passes the filters. Only columns of `schema` are tested."""
    tests = (_test(each, schema) for each in filters)
    return [test for test in tests if test and len(test) <= _LONGEST_TEST][:_MOST_TESTS]


def _test(given: spark.Filter, schema: pa.Schema) -> str | None:
    path, column_type = "@", pa.struct(schema)
    for name in getattr(given, "attribute", ()):
        if not pa.types.is_struct(column_type) or column_type.get_field_index(name) < 0:
            return None
        path, column_type = f"{path}[{_literal(name)}]", column_type.field(name).type
    match given:
        case spark.IsNotNull() if not isinstance(column_type, pa.BaseExtensionType):
            return f"{path} && {path} != null"
        case spark.EqualTo(value=bool(value)) if pa.types.is_boolean(column_type):
            return f"{path} != {_literal(not value)}"
        case spark.EqualTo() | spark.EqualNullSafe():
            return _within(path, column_type, [given.value], "<>")
        case spark.In():
            return _within(path, column_type, list(given.value), "<>")
        case spark.GreaterThan() | spark.GreaterThanOrEqual() | spark.StringStartsWith():
            return _within(path, column_type, [given.value], "<")
        case spark.LessThan() | spark.LessThanOrEqual():
            return _within(path, column_type, [given.value], ">")
    return None


def _within(path: str, column_type: pa.DataType, values: list[Any], sides: str) -> str | None:
    """That the text is not surely on any of these sides of one of the values."""
    if not values or not all(_is_ordered_alike(value, column_type) for value in values):
        return None

    def beyond(value: Any, side: str) -> str:
        # A number with more digits than a double has is rounded, perhaps to this very value.
        if isinstance(value, float):
            value = math.nextafter(value, -math.inf if side == "<" else math.inf)
        return f"{path} {side} {_literal(value)}"

    return " || ".join(f"!({' || '.join(beyond(v, side) for side in sides)})" for v in values)


def _is_ordered_alike(value: object, column_type: pa.DataType) -> bool:
    """Both order strings by code point. Times are not ordered as their texts are."""
    if isinstance(value, float):
        return column_type == pa.float64() and abs(value) < 1e300
    if isinstance(value, str):
        return bool(column_type == pa.string())
    return type(value) is int and pa.types.is_integer(column_type)


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
