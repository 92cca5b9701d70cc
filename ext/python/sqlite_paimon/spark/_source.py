"""The data source. Spark pickles these objects from process to process, and the snapshot goes with them."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql.datasource import (
    DataSource,
    DataSourceArrowWriter,
    DataSourceReader,
    Filter,
    InputPartition,
    WriterCommitMessage,
)
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from sqlite_paimon import InvalidError, Message, Read, Table
from sqlite_paimon.spark._filters import translated
from sqlite_paimon.spark._options import choice, named_table, planned_read
from sqlite_paimon.spark._types import conformed, spark_schema

# "paimon" is the name of Paimon's own connector.
FORMAT = "sqlite_paimon"


def _arrow_schema(schema: StructType) -> pa.Schema:
    # Later releases of Spark have to be told the zone.
    takes_zone = "timezone" in (to_arrow_schema.__kwdefaults__ or {})
    return to_arrow_schema(schema, **({"timezone": "UTC"} if takes_zone else {}))


class PaimonDataSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return FORMAT

    @cached_property
    def _table(self) -> Table:
        return named_table(self.options)

    def _read(self, names: list[str] | None = None) -> Read:
        if "plan" in self.options:
            return planned_read(self.options)
        if names is None and "columns" in self.options:
            names = [name.strip() for name in self.options["columns"].split(",")]
        return self._table.read(names)

    def schema(self) -> StructType:
        return spark_schema(self._read().columns)

    def reader(self, schema: StructType) -> Reader:
        read = self._read(schema.fieldNames())
        for given, ours in zip(schema.fields, spark_schema(read.columns).fields, strict=True):
            if given.dataType.simpleString() != ours.dataType.simpleString():
                raise TypeError(f"the schema has {given.simpleString()}, but the table has {ours.simpleString()}")
        if choice(self.options, "pushdown", "true", "false") == "true":
            return PushdownReader(read, schema, self._table)
        return Reader(read, schema)

    def writer(self, schema: StructType, overwrite: bool) -> Writer:
        return Writer(self.options, schema, overwrite)


class Reader(DataSourceReader):
    """Reads a table with one Spark task for each split."""

    def __init__(self, read: Read, schema: StructType) -> None:
        self.rows = read
        self.schema = _arrow_schema(schema)

    def partitions(self) -> list[InputPartition]:
        return [InputPartition([split]) for split in self.rows.splits()] or [InputPartition([])]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        with pa.RecordBatchReader.from_stream(self.rows.only(partition.value)) as batches:
            for batch in batches:
                yield conformed(batch, self.schema)


class PushdownReader(Reader):
    """A reader that applies Spark's filters. It is not the default, because Spark keeps one plan for each load().

    The plan that was made for the last filters then serves every scan of that DataFrame, in the same query or a
    later one without a filter, and we are not asked again. Handing the filters back would not help: the splits that
    they pruned would still be missing.
    """

    def __init__(self, read: Read, schema: StructType, table: Table) -> None:
        super().__init__(read, schema)
        self.table = table

    def pushFilters(self, filters: list[Filter]) -> list[Filter]:
        ours = [translated(given, self.table) for given in filters]
        taken = [condition for condition in ours if condition is not None]
        self.rows = self.table.read(self.schema.names, where=reduce(operator.and_, taken) if taken else None)
        return [given for given, condition in zip(filters, ours, strict=True) if condition is None]


@dataclass
class Written(WriterCommitMessage):
    message: Message


class Writer(DataSourceArrowWriter):
    """Writes in Spark's tasks and commits once. Spark reports one attempt of each task, so a retry adds no rows."""

    def __init__(self, options: Mapping[str, str], schema: StructType, overwrite: bool) -> None:
        table = named_table(options)
        if overwrite and table.partitioned_by:
            # The session's setting cannot be seen from here, and a wrong guess would delete partitions.
            mode = choice(options, "partitionOverwriteMode", "static", "dynamic")
            if mode is None:
                raise ValueError(
                    "to overwrite a partitioned table, set the option 'partitionOverwriteMode' to static (replace the"
                    " whole table) or dynamic (only the partitions that get rows)"
                )
            table = named_table(options, {"dynamic-partition-overwrite": str(mode == "dynamic").lower()})
        self.job = table.job(overwrite=overwrite)
        self.writers = int(options["writers"]) if "writers" in options else None
        # Wrong columns and types fail here, before any task has run.
        self.job.write(pa.RecordBatch.from_pylist([], schema=_arrow_schema(schema)))

    def write(self, iterator: Iterable[pa.RecordBatch]) -> Written:
        share = None if self.writers is None else (TaskContext.get().partitionId(), self.writers)
        return Written(self.job.write(iterator, share=share))

    def commit(self, messages: list[Written | None]) -> None:
        if None in messages:
            raise RuntimeError("a task has not reported its files, so nothing is committed")
        try:
            self.job.commit(_unwrapped(messages))
        except BaseException as error:
            self.job.abort(_unwrapped(messages))
            if not isinstance(error, InvalidError) or self.writers is not None or not self.job.needs_routing:
                raise
            raise InvalidError(f"{error}; sqlite_paimon.spark.write() routes the rows to their tasks") from None

    def abort(self, messages: list[Written | None]) -> None:
        """Removes the files only if a task failed. Otherwise a commit was tried, and may yet be published."""
        if None in messages:
            self.job.abort(_unwrapped(messages))


def _unwrapped(messages: list[Written | None]) -> list[Message]:
    return [written.message for written in messages if written is not None]
