"""Whole tables as a stream of Arrow batches. Each batch is dropped once one of its columns is added up."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

import sqlite_paimon
from bench import readers
from bench.data import COLUMNS, Data
from bench.harness import CORES, OURS, Bench, Contestant, Row, Sample, faster_than, timed
from bench.query import Query
from bench.readers import JAVA, PYARROW, RUST

_SUMMED = "l_partkey"

Stream: TypeAlias = Callable[[Path, Sequence[str]], Iterable[pa.RecordBatch]]

# Tables with equal settings share a cache.
_unique_sizes = itertools.count(256 << 20)


def open_cold(path: Path, threads: int = CORES) -> sqlite_paimon.Table:
    return sqlite_paimon.open_table(path, settings={"threads": threads - 1, "cache": next(_unique_sizes)})


def _ours(threads: int) -> Stream:
    return lambda path, columns: pa.RecordBatchReader.from_stream(open_cold(path, threads).read(columns))


def _draining(stream: Stream, table: readers.Table, columns: Sequence[str]) -> Contestant:
    def drain(path: Path) -> tuple[float]:
        return (float(sum(pc.sum(batch[_SUMMED]).as_py() for batch in stream(path, columns))),)

    def measure(bench: Bench) -> Sample:
        path = table(bench.data)
        return bench.best(lambda: timed(lambda: drain(path)))

    return measure


def _keyed_rows(name: str, title: str, query: Query) -> list[Row]:
    def stream(of: Stream) -> Contestant:
        return _draining(of, Data.keyed, query.columns)

    title = f"Key table with five runs to Arrow, {title}"
    return [
        Row(
            f"arrow-keyed-{name}",
            title,
            {OURS: stream(_ours(CORES)), JAVA: readers.java(Data.keyed, query), RUST: stream(readers.rust_batches)},
            [faster_than(JAVA, 5), faster_than(RUST, 2)],
        ),
        Row(
            f"arrow-keyed-{name}-alone",
            f"{title}, on one thread",
            {OURS: stream(_ours(1)), JAVA: readers.java(Data.keyed, query, threads=1)},
            [faster_than(JAVA, 2.5)],
        ),
    ]


def rows(_: Data) -> list[Row]:
    return [
        Row(
            "arrow-append",
            "Append table to Arrow, all columns",
            {
                OURS: _draining(_ours(CORES), Data.append, COLUMNS.names),
                PYARROW: readers.pyarrow(Data.append, _SUMMED),
                RUST: _draining(readers.rust_batches, Data.append, COLUMNS.names),
            },
            [faster_than(PYARROW, 1.5), faster_than(RUST, 1)],
        ),
        *_keyed_rows("one", "one column", Query([_SUMMED])),
        *_keyed_rows("all", "all columns", Query([_SUMMED], whole_rows=True)),
    ]
