"""Schemas between Arrow and Spark."""

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema, to_arrow_type
from pyspark.sql.types import ArrayType, DataType, MapType, StructType

from .._native import Format


def to_spark(table_format: Format) -> StructType:
    return from_arrow_schema(pa.schema(map(_plain_field, pa.schema(table_format))))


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
