"""Maps Paimon's types to Spark's, and casts batches to exactly the Arrow types that Spark asks for."""

from __future__ import annotations

from collections.abc import Iterable

import pyarrow as pa
from pyspark.sql import types

from sqlite_paimon import Column, UnsupportedError

_SIMPLE = {
    "BOOLEAN": types.BooleanType,
    "TINYINT": types.ByteType,
    "SMALLINT": types.ShortType,
    "INT": types.IntegerType,
    "BIGINT": types.LongType,
    "FLOAT": types.FloatType,
    "DOUBLE": types.DoubleType,
    "CHAR": types.StringType,
    "VARCHAR": types.StringType,
    "BINARY": types.BinaryType,
    "VARBINARY": types.BinaryType,
    "BLOB": types.BinaryType,
    "DATE": types.DateType,
    "VARIANT": types.VariantType,
}
_TIMESTAMPS = {"TIMESTAMP": types.TimestampNTZType, "TIMESTAMP_LTZ": types.TimestampType}


def spark_schema(columns: Iterable[Column], within: str = "") -> types.StructType:
    """The columns as a Spark schema. Every field is nullable, as it is when Spark reads files."""
    return types.StructType([types.StructField(c.name, _spark_type(c, within + c.name)) for c in columns])


def _spark_type(column: Column, path: str) -> types.DataType:
    if column.kind in _SIMPLE:
        return _SIMPLE[column.kind]()
    if column.kind in _TIMESTAMPS and column.precision <= 6:
        return _TIMESTAMPS[column.kind]()
    if column.kind == "DECIMAL":
        return types.DecimalType(column.precision, column.scale)
    if column.kind == "ROW":
        return spark_schema(column.children, path + ".")
    if column.kind in ("ARRAY", "VECTOR"):
        return types.ArrayType(_spark_type(column.children[0], path))
    if column.kind in ("MAP", "MULTISET"):
        return types.MapType(*(_spark_type(child, path) for child in column.children))
    raise UnsupportedError(f"column '{path}' has a {column.type}, which Spark cannot hold; leave it out of the columns")


def conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(list(map(_conformed, batch.columns, schema.types)), schema=schema)


def _conformed(array: pa.Array, wanted: pa.DataType) -> pa.Array:
    """Casts nested arrays child by child. A plain cast would refuse the NULL children of a NULL variant."""
    if array.type == wanted or not pa.types.is_nested(wanted):
        return array.cast(wanted)
    mask = array.is_null() if array.null_count else None
    if pa.types.is_struct(wanted):
        children = [_conformed(array.field(i), field.type) for i, field in enumerate(wanted)]
        return pa.StructArray.from_arrays(children, fields=list(wanted), mask=mask)
    if pa.types.is_map(wanted):
        keys, items = _conformed(array.keys, wanted.key_type), _conformed(array.items, wanted.item_type)
        return pa.MapArray.from_arrays(array.offsets, keys, items, type=wanted, mask=mask)
    if pa.types.is_fixed_size_list(array.type):
        return array.cast(wanted)
    return pa.ListArray.from_arrays(array.offsets, _conformed(array.values, wanted.value_type), type=wanted, mask=mask)
