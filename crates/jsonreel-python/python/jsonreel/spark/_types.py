"""Schemas between Arrow and Spark."""

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema, to_arrow_type
from pyspark.sql.types import ArrayType, DataType, MapType, StructType

from .._native import Format


def to_spark(table_format: Format) -> StructType:
    schema = pa.schema(map(_plain_field, pa.schema(table_format)))
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def _plain_field(field: pa.Field) -> pa.Field:
    return pa.field(field.name, _plain(field.type))


def _plain(arrow_type: pa.DataType) -> pa.DataType:
    """The same type, with strings for JSON text."""
    if isinstance(arrow_type, pa.BaseExtensionType):
        return arrow_type.storage_type
    if pa.types.is_map(arrow_type):
        return pa.map_(arrow_type.key_type, _plain(arrow_type.item_type))
    if pa.types.is_list(arrow_type):
        return pa.list_(_plain(arrow_type.value_type))
    if pa.types.is_struct(arrow_type):
        return pa.struct(map(_plain_field, arrow_type))
    return arrow_type


def to_arrow(schema: StructType, time_zone: str) -> pa.Schema:
    _refuse_encoded(schema)
    return to_arrow_schema(schema, timezone=time_zone)


def _refuse_encoded(spark_type: DataType) -> None:
    """Types such as VARIANT travel as structs, whose fields must not be read as JSON keys."""
    if isinstance(spark_type, StructType):
        for field in spark_type:
            _refuse_encoded(field.dataType)
    elif isinstance(spark_type, ArrayType):
        _refuse_encoded(spark_type.elementType)
    elif isinstance(spark_type, MapType):
        _refuse_encoded(spark_type.valueType)
    elif pa.types.is_nested(to_arrow_type(spark_type, timezone="UTC")):
        name = spark_type.simpleString()
        raise TypeError(f"jsonreel cannot read the type {name}; read a string and convert it")


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch under the very schema that Spark expects, and trusts without looking."""
    if batch.schema == schema:
        return batch
    columns = [_conform(column, f, f.name) for column, f in zip(batch.columns, schema, strict=True)]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _conform(values: pa.Array, field: pa.Field, column: str, null_parents: int = 0) -> pa.Array:
    """PyArrow's cast lets a forbidden null into a list, yet refuses one under a null struct."""
    if values.null_count > null_parents and not field.nullable:
        raise ValueError(f"column {column!r} has a null where the schema allows none")
    wanted = field.type
    if not pa.types.is_nested(wanted):
        return values.cast(wanted)
    nulls = values.is_null()
    if pa.types.is_struct(wanted):
        pairs = zip(values.flatten(), wanted, strict=True)
        children = [_conform(child, f, column, values.null_count) for child, f in pairs]
        return pa.StructArray.from_arrays(children, fields=list(wanted), mask=nulls)
    if pa.types.is_map(wanted):
        items = _conform(values.items, wanted.item_field, column)
        return pa.MapArray.from_arrays(values.offsets, values.keys, items, wanted, mask=nulls)
    items = _conform(values.values, wanted.value_field, column)
    return pa.ListArray.from_arrays(values.offsets, items, wanted, mask=nulls)
