"""Rows by key: many from a warm connection, and the first from a new connection or a new process."""

import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import support
from bench import readers, tpch
from bench.data import Data
from bench.harness import OURS, Answer, Bench, Contestant, Row, Sample, faster_than, timed, within
from bench.query import Query, by_key, first_line, first_row
from bench.readers import DUCKDB, JAVA, NATIVE, PYPAIMON
from interop.java_paimon import JavaPaimon
from support.extension import literal

_LOOKUPS = 20_000
_FIRST_LOOKUPS = 12
_BY_KEY = "SELECT * FROM lineitem WHERE l_orderkey = ? AND l_linenumber = 1"
_EMPTY_SHELL = "`sqlite3 :memory: 'select 1'`"


def _open_ours(data: Data) -> sqlite3.Connection:
    """Warm means that the same keys were looked up before, and that their pages are still in memory."""
    db = support.connect()
    db.execute("SELECT paimon_config('cache', '2 gb')")
    support.open_table(db, data.keyed(), "lineitem")
    return db


def _open_native(data: Data) -> sqlite3.Connection:
    db = sqlite3.connect(tpch.native_tables(data), isolation_level=None)
    db.execute("PRAGMA cache_size = -2097152")
    return db


def _random_rows(connect: Callable[[Data], sqlite3.Connection]) -> Contestant:
    """The seconds for each lookup, which is a statement of its own."""

    def look_up(db: sqlite3.Connection, orders: int) -> Answer:
        rng = random.Random(0)
        keys = ((n // 8 * 32 + n % 8,) for n in (rng.randint(1, orders) for _ in range(_LOOKUPS)))
        return (float(sum(len(db.execute(_BY_KEY, key).fetchall()) for key in keys)),)

    def measure(bench: Bench) -> Sample:
        orders = round(1_500_000 * bench.data.scale)
        with closing(connect(bench.data)) as db:
            look_up(db, orders)
            best = bench.best(lambda: timed(lambda: look_up(db, orders)))
        return replace(best, figure=best.figure / _LOOKUPS)

    return measure


def _first_rows(reader: Callable[[readers.Table, Query], Contestant], table: readers.Table) -> Contestant:
    """The mean seconds for a new connection's first lookup, over keys from all parts of the table."""

    def measure(bench: Bench) -> Sample:
        groups = random.Random(0).sample(range(round(187_500 * bench.data.scale)), _FIRST_LOOKUPS)
        samples = [reader(table, first_line(group * 32 + 1))(replace(bench, repeats=2)) for group in groups]
        answer = tuple(value for sample in samples for value in sample.answer or ())
        return Sample(statistics.mean(sample.figure for sample in samples), answer)

    return measure


def _process(command: Callable[[Path], Sequence[str]], answer: Callable[[str], Answer | None]) -> Contestant:
    def measure(bench: Bench) -> Sample:
        arguments = command(bench.data.keyed())
        environment = os.environ | {"PYTHONPATH": str(support.ROOT / "test")}
        return bench.best(lambda: timed(lambda: answer(subprocess.check_output(arguments, env=environment, text=True))))

    return measure


def _new_jvm(query: Query) -> Contestant:
    def attempt(path: Path) -> Answer:
        with JavaPaimon() as java:
            return (java.table(path).scan(query.columns, query.where, query.factors).sum,)

    return lambda bench: bench.best(lambda: timed(lambda: attempt(bench.data.keyed())))


def rows(data: Data) -> list[Row]:
    query = by_key(data.scale)

    def shell(path: Path) -> list[str]:
        opening = f"CREATE VIRTUAL TABLE lineitem USING paimon({literal(path)})"
        return ["sqlite3", ":memory:", f".load {support.EXTENSION}", opening, query.sql]

    def pypaimon(path: Path) -> list[str]:
        return [sys.executable, "-m", "bench.pypaimon_reader", str(path), json.dumps(asdict(query)), "{}", "1", "60"]

    return [
        *(
            Row(
                f"key-first-{name}",
                f"One row by key, first time, varied keys, {title}",
                {OURS: _first_rows(readers.ours_cold, table), DUCKDB: _first_rows(readers.duck, table)},
                [faster_than(DUCKDB, 10)],
            )
            for name, title, table in readers.LINEITEM_TABLES
        ),
        Row(
            "key-random",
            "Random rows by key, warm, each",
            {OURS: _random_rows(_open_ours), NATIVE: _random_rows(_open_native)},
            [within(NATIVE, 3)],
        ),
        Row(
            "key-start",
            "From process start to the first row by key",
            {
                OURS: _process(shell, lambda output: first_row([output.split("|")[1:2]])),
                _EMPTY_SHELL: _process(lambda _: ["sqlite3", ":memory:", "select 1"], lambda _: None),
                PYPAIMON: _process(pypaimon, lambda output: first_row([json.loads(output)[1:]])),
                JAVA: _new_jvm(query),
            },
            [within(_EMPTY_SHELL, 3), faster_than(PYPAIMON, 50), faster_than(JAVA, 50)],
        ),
    ]
