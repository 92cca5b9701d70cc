"""The contestants. Each sees the table as `lineitem`; the files are in the operating system's cache for all."""

import json
import os
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeAlias

import duckdb
from pypaimon_rust.datafusion import PaimonCatalog, SQLContext

import support
from bench.data import COLUMNS, KEY, Data
from bench.harness import CORES, OURS, Bench, Contestant, Sample, timed
from bench.query import Query, Statement

WARM = "ours, warm"
NATIVE = "native SQLite"
FLOOR = "floor"
DUCKDB = "DuckDB"
PYARROW = "pyarrow"
JAVA = "Java"
PYPAIMON = "pypaimon"
RUST = "pypaimon-rust"

_PYPAIMON_TIME_LIMIT = 15

Table: TypeAlias = Callable[[Data], Path]
Question: TypeAlias = Query | Statement

# For each, a word for a row's name and words for its title.
LINEITEM_TABLES: Sequence[tuple[str, str, Table]] = (
    ("append", "append table", Data.append),
    ("keyed", "key table", Data.keyed),
)


def _prepare(db: Any, question: Question) -> None:
    for statement in question.setup if isinstance(question, Statement) else ():
        db.execute(statement)


def _ask(db: Any, question: Question) -> Sample:
    return timed(lambda: question.answer(db.execute(question.sql).fetchall()))


def ours_cold(table: Table, question: Question) -> Contestant:
    """A new connection for each run. The time includes opening the table."""

    def attempt(path: Path) -> Sample:
        with closing(support.connect()) as db:
            _prepare(db, question)
            return timed(lambda: open_and_ask(db, path))

    def open_and_ask(db: sqlite3.Connection, path: Path) -> tuple[float, ...]:
        support.open_table(db, path, "lineitem")
        return question.answer(db.execute(question.sql).fetchall())

    return lambda bench: bench.best(lambda: attempt(table(bench.data)))


def ours_warm(table: Table, question: Question) -> Contestant:
    def measure(bench: Bench) -> Sample:
        with closing(support.connect()) as db:
            _prepare(db, question)
            support.open_table(db, table(bench.data), "lineitem")
            _ask(db, question)
            return bench.best(lambda: _ask(db, question))

    return measure


def ours(table: Table, question: Question) -> dict[str, Contestant]:
    return {OURS: ours_cold(table, question), WARM: ours_warm(table, question)}


def baseline(contestant: Contestant) -> Contestant:
    """For one that does other work than the row's, so that its answer is not compared."""
    return lambda bench: replace(contestant(bench), answer=None)


def native(question: Question) -> Contestant:
    def measure(bench: Bench) -> Sample:
        with closing(sqlite3.connect(bench.data.native())) as db:
            return bench.best(lambda: _ask(db, question))

    return measure


def floor(query: Question, columns: Sequence[str]) -> Contestant:
    values = f"SELECT {', '.join(columns)} FROM main.lineitem"

    def measure(bench: Bench) -> Sample:
        with closing(sqlite3.connect(bench.data.native())) as db:
            db.enable_load_extension(True)
            db.load_extension(str(support.EXTENSION.with_name("floor.so")))
            db.execute(f"CREATE VIRTUAL TABLE temp.lineitem USING floor(SELECT * FROM ({values}))")
            return bench.best(lambda: _ask(db, query))

    return measure


def connect_duck(views: Mapping[str, str]) -> Any:
    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    for name, view in views.items():
        db.execute(f"CREATE VIEW {name} AS {view}")
    return db


def lineitem_view(path: Path, condition: str = "true") -> str:
    """DuckDB knows nothing of Paimon, so its view of a key table takes the newest record of each key."""
    source = f"read_parquet('{path}/bucket-*/*.parquet') WHERE {condition}"
    if not json.loads((path / "schema" / "schema-0").read_text())["primaryKeys"]:
        return f"SELECT * FROM {source}"
    newest = (name if name in KEY else f"arg_max({name}, _SEQUENCE_NUMBER) AS {name}" for name in COLUMNS.names)
    return f"SELECT {', '.join(newest)} FROM {source} GROUP BY {', '.join(KEY)}"


def duck(table: Table, question: Question, condition: Callable[[Data], str] = lambda _: "true") -> Contestant:
    """DuckDB on the table's Parquet files, on all cores, with a new connection for each run.

    It knows nothing of deletion vectors, so it must be told to leave out rows by `condition`.
    """

    def attempt(data: Data) -> Sample:
        with connect_duck({"lineitem": lineitem_view(table(data), condition(data))}) as db:
            _prepare(db, question)
            return _ask(db, question)

    return lambda bench: bench.best(lambda: attempt(bench.data))


def java(table: Table, query: Query, threads: int = CORES) -> Contestant:
    """Java Paimon's read API with a task for each split, after a run that warms the JIT compiler."""

    def measure(bench: Bench) -> Sample:
        source = bench.data.java().table(table(bench.data))

        def attempt() -> Sample:
            scan = source.scan(query.columns, query.where, query.factors, threads)
            return Sample(scan.seconds, (scan.sum,))

        attempt()
        return bench.best(attempt)

    return measure


def rust_table(path: Path) -> Any:
    return PaimonCatalog({"warehouse": str(path.parents[1])}).get_table((path.parent.stem, path.name))


def rust(table: Table, query: Query) -> Contestant:
    """pypaimon-rust through its SQL engine, DataFusion."""

    def attempt(path: Path) -> Sample:
        context = SQLContext()
        context.register_catalog("paimon", {"warehouse": str(path.parents[1])}, default_database=path.parent.stem)
        sql = query.sql.replace("FROM lineitem", f"FROM {path.name}")
        return timed(lambda: query.answer(tuple(r.values()) for b in context.sql(sql) for r in b.to_pylist()))

    return lambda bench: bench.best(lambda: attempt(table(bench.data)))


def rust_write(path: Path, batches: Iterable[Any], overwrite: bool = False) -> None:
    builder = rust_table(path).new_batch_write_builder()
    builder = builder.with_overwrite() if overwrite else builder
    write = builder.new_write()
    for batch in batches:
        write.write_arrow(batch)
    builder.new_commit().commit(write.prepare_commit())


def rust_batches(path: Path, columns: Sequence[str] = COLUMNS.names) -> Iterator[Any]:
    builder = rust_table(path).new_read_builder().with_projection(list(columns))
    yield from builder.new_read().read_arrow(builder.new_scan().plan().splits())


def pyarrow(table: Table, summed: str) -> Contestant:
    """All columns as a stream of batches, with the pyarrow of the interpreter that PYARROW_PYTHON names."""

    def measure(bench: Bench) -> Sample:
        python, script = os.environ.get("PYARROW_PYTHON", sys.executable), Path(__file__).with_name("pyarrow_reader.py")
        printed = subprocess.check_output([python, script, table(bench.data), summed, str(bench.repeats)])
        seconds, answer = json.loads(printed)
        return Sample(seconds, (answer,))

    return measure


def run_pypaimon(bench: Bench, location: str, query: Query, options: dict[str, str]) -> Sample:
    """In a process of its own, which is stopped when one read takes too long."""
    arguments = [
        location,
        json.dumps(asdict(query)),
        json.dumps(options),
        str(bench.repeats),
        str(_PYPAIMON_TIME_LIMIT),
    ]
    child = subprocess.run(
        [sys.executable, "-m", "bench.pypaimon_reader", *arguments],
        cwd=support.ROOT / "test",
        env=os.environ | {"AWS_EC2_METADATA_DISABLED": "true"},
        stdout=subprocess.PIPE,
        check=True,
    )
    seconds, answer = json.loads(child.stdout)
    return Sample(seconds, None if answer is None else (answer,), cut_short=answer is None)


def pypaimon(table: Table, query: Query) -> Contestant:
    return lambda bench: run_pypaimon(bench, str(table(bench.data)), query, {})


def paimon_peers(table: Table, query: Query) -> dict[str, Contestant]:
    return {JAVA: java(table, query), PYPAIMON: pypaimon(table, query), RUST: rust(table, query)}
