"""A data source for PySpark 4.1 or later. See docs/spark.md."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import IntegerType, StructField, StructType

from sqlite_paimon import Read, Table, WriteJob
from sqlite_paimon.spark._options import read_options, table_options
from sqlite_paimon.spark._source import FORMAT, PaimonDataSource

__all__ = ["FORMAT", "PaimonDataSource", "read", "register", "write"]

_WRITER = "_paimon_writer"
_REGISTERED = "_sqlite_paimon_registered"


def register(spark: SparkSession) -> None:
    """Makes `format("sqlite_paimon")` known to the session. read() and write() do it by themselves."""
    if not getattr(spark, _REGISTERED, False):
        spark.dataSource.register(PaimonDataSource)
        setattr(spark, _REGISTERED, True)


def read(spark: SparkSession, rows: Table | Read) -> DataFrame:
    """A DataFrame of one snapshot. The columns and the filter of `table.read(...)` decide what the tasks read."""
    register(spark)
    return spark.read.format(FORMAT).options(**read_options(rows.read() if isinstance(rows, Table) else rows)).load()


def write(frame: DataFrame, table: Table, *, mode: str = "append", writers: int | None = None) -> None:
    """Shuffles the rows so that each key has one of `writers` tasks, and commits them as one snapshot.

    `mode` is "append" or "overwrite". `writers` is `spark.sql.shuffle.partitions` unless given.
    """
    spark = frame.sparkSession
    register(spark)
    options = table_options(table)
    options["partitionOverwriteMode"] = spark.conf.get("spark.sql.sources.partitionOverwriteMode")
    job = table.job()
    if job.needs_routing:
        count = int(spark.conf.get("spark.sql.shuffle.partitions")) if writers is None else writers
        schema = StructType([*frame.schema.fields, StructField(_WRITER, IntegerType())])
        frame = frame.mapInArrow(partial(_routed, job, count), schema).repartitionById(count, _WRITER).drop(_WRITER)
        options["writers"] = str(count)
    elif writers is not None:
        frame = frame.repartition(writers)
    frame.write.format(FORMAT).mode(mode).options(**options).save()
    table.refresh()


def _routed(job: WriteJob, writers: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        routes = pa.py_buffer(job.route(batch, writers))
        yield batch.append_column(_WRITER, pa.Array.from_buffers(pa.int32(), len(batch), [None, routes]))
