"""Random tables that all have the same columns, one or more of each type."""

import math
import random
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.writing import create

Value = None | int | float | str | bytes

PAIMON_TABLES = ("p", "q", "r")
ORDINARY_TABLE = "n"
VIEW = "v"  # Some rows of the first Paimon table.
LARGEST, SMALLEST = 2**63 - 1, -(2**63)


@dataclass(frozen=True)
class Column:
    name: str
    paimon_type: str
    ordinary_type: str
    kind: str  # One of integer, real, text, time and other.
    usual: Sequence[Value]
    # Only some tables have these. The engine declines many of them, and would otherwise seldom run.
    rare: Sequence[Value] = ()
    sums_exactly: bool = False  # Sums of these values, and of products of a few, are exact as doubles.


_WORDS = ("", "a", "A", "ab", "abc", "Abc", "b", "a b", " a", "a ", "3", "12", "-7", "a%b", "a_c", "seventeen letters")
_ODD_TEXT = (
    "é",
    "É",
    "naïve",
    "日本語",
    "😀x",
    "it's",
    "03",
    "2.5",
    "1e3x",
    " 4",
    "2026-01-02",
    "x" * 300,
    "a\nb",
    "[a]",
)
_DAYS = ("2026-01-02", "2026-01-03", "2026-01-04", "2026-02-01", "2025-12-31", "2024-02-29", "1969-12-31", "1970-01-01")
_MOMENTS = (
    "2026-01-02",
    "2026-01-02 03:04",
    "2026-01-02 03:04:05.5",
    "2026-01-03 23:59:59.999",
    "1969-12-31 23:59:59.5",
)
_FAR_DAYS = ("0000-01-01", "0001-01-01", "1582-10-10", "9999-12-31", "+10000-01-01")
_FINE_MOMENTS = (*_MOMENTS, "2026-01-02 23:59:59.9996", "2026-01-02 03:04:59.999999")
_TIME = "TEXT COLLATE paimon_time"

# Each table also has `id`, which is unique, and `ref`, which holds ids.
COLUMNS = (
    Column("k", "INT", "INTEGER", "integer", (-1, 0, 1, 2, 3, 5), sums_exactly=True),
    Column("tiny", "TINYINT", "INTEGER", "integer", (-128, -3, 0, 1, 7, 127), sums_exactly=True),
    Column("small", "SMALLINT", "INTEGER", "integer", range(-20, 200), sums_exactly=True),
    Column("flag", "BOOLEAN", "INTEGER", "integer", (0, 1), sums_exactly=True),
    Column("big", "BIGINT", "INTEGER", "integer", (0, 1, -2, 2**31, 2**40, 2**53 + 1), (LARGEST, SMALLEST, 2**62)),
    Column("whole", "DECIMAL(20, 0)", "NUMERIC", "integer", (0, 1, 2, -30, 2**53 + 1), (LARGEST,)),
    Column("half", "DOUBLE", "REAL", "real", (-1.5, 0.0, 0.25, 1.0, 2.0, 2.5, 3.0, "NaN"), sums_exactly=True),
    Column(
        "x",
        "DOUBLE",
        "REAL",
        "real",
        (0.1, 0.2, 0.3, 1.0, -7.7, 1e10, 2.0**53, "NaN"),
        (-0.0, 0.0, math.inf, -math.inf, 1e100, -1e100, 1.7e308, 5e-324, 2.0**63),
    ),
    Column("f", "FLOAT", "REAL", "real", (0.1, 1.0, 2.5, -3.3, 16777216.0, "NaN"), (-0.0, 3e38, math.inf)),
    Column("price", "DECIMAL(10, 2)", "REAL", "real", (0, 0.05, 0.07, 0.1, 1, 2.5, 19.99, -4.35, 99999999.99)),
    Column("wide", "DECIMAL(38, 18)", "REAL", "real", (0, 1, 2.5, "0.1", "1.000000000000000001", "-123456.789")),
    Column("s", "STRING", "TEXT", "text", _WORDS),
    Column("odd", "STRING", "TEXT COLLATE NOCASE", "text", (*_WORDS[:6], *_ODD_TEXT), ("a\0b", "\0", "9" * 19)),
    Column("code", "VARCHAR(3)", "TEXT", "text", ("A", "N", "R", "10", "007")),
    Column("day", "DATE", _TIME, "time", _DAYS, _FAR_DAYS),
    Column("at", "TIMESTAMP(3)", "TEXT", "time", _MOMENTS, _FAR_DAYS[1:4]),
    Column("fine", "TIMESTAMP(9)", _TIME, "time", (*_FINE_MOMENTS, "2026-01-02 03:04:05.000000001")),
    Column("zoned", "TIMESTAMP_LTZ(6)", _TIME, "time", _FINE_MOMENTS),
    Column("clock", "TIME(3)", _TIME, "time", ("00:00", "03:04", "03:04:05.5", "23:59:59.999")),
    Column("bin", "BYTES", "", "other", (b"", b"a", b"ab", b"\0", b"\xff\xfe", b"12")),
    Column("list", "ARRAY<INT>", "TEXT", "other", ("[]", "[1]", "[1,2]", "[null]")),
    Column("pairs", "MAP<STRING, INT>", "TEXT", "other", ("{}", '{"a":1}')),
    Column("part", "ROW<a INT, b STRING>", "TEXT", "other", ('{"a":1,"b":"x"}', '{"a":2,"b":null}')),
)

# Each layout, and the columns that may hold no NULL in it.
_LAYOUTS = (
    ("bucket=-1", ()),
    ("bucket=-1", ()),
    ("bucket=-1, 'file.format'=orc", ()),
    ("bucket=-1, 'file.format'=avro", ()),
    ("PARTITIONED BY (k), 'deletion-vectors.enabled'=true", ()),
    ("PARTITIONED BY (code)", ()),
    ("PRIMARY KEY (id), bucket=2", ()),
    ("PRIMARY KEY (id), bucket=1, 'write-only'=true", ()),
    ("PRIMARY KEY (id), bucket=2, 'deletion-vectors.enabled'=true", ()),
    ("PRIMARY KEY (s, id), bucket=2, 'write-only'=true", ("s",)),
    ("PRIMARY KEY (k, id), PARTITIONED BY (k), bucket=1, 'write-only'=true", ("k",)),
)
_MIXED = (1, 1.0, "1", "a", "A", 2.5, b"a")  # For the ordinary table's column that has no affinity.


class _Rows:
    """The rows of one table, which has its own share of NULLs and of rare values in each column."""

    def __init__(self, rng: random.Random, required: Sequence[str], is_ordinary: bool, id_count: int) -> None:
        self._rng, self._id_count = rng, id_count
        self._pools: list[list[Value]] = []
        for column in COLUMNS:
            pool = [*column.usual, *(column.rare if rng.random() < 0.25 else ())]
            if is_ordinary:
                pool = list(_MIXED) if column.name == "bin" else [value for value in pool if value != "NaN"]
            if column.name not in required:
                pool += [None] * rng.choice([0, 1, 1, len(pool) // 3])
                pool = [None] if rng.random() < 0.02 else pool
            self._pools.append(pool)

    def insert(self, db: sqlite3.Connection, table: str, ids: Sequence[int]) -> None:
        count = len(ids)
        refs = self._rng.choices([*range(self._id_count + 2), None], k=count)
        columns = [self._rng.choices(pool, k=count) for pool in self._pools]
        marks = ", ".join("?" * (len(COLUMNS) + 2))
        db.executemany(f"REPLACE INTO {table} VALUES ({marks})", zip(ids, refs, *columns, strict=True))


def make_tables(rng: random.Random, db: sqlite3.Connection, folder: Path, is_large: bool) -> str:
    """Makes the tables and describes them. It may leave a transaction open, with uncommitted changes."""
    sizes = (
        [20_000, 3000, 40] if is_large else [rng.choice([12, 40, 90]), rng.choice([5, 30]), rng.choice([0, 1, 9, 9])]
    )
    columns = "id BIGINT, ref INT, " + ", ".join(f"{column.name} {column.paimon_type}" for column in COLUMNS)
    descriptions = []
    tables = {}
    for table, size in zip(PAIMON_TABLES, sizes, strict=True):
        layout, required = rng.choice(_LAYOUTS)
        layout += ", decimals=text" * (rng.random() < 0.08)
        # Avro has no timestamps of nanoseconds.
        create(db, folder / table, f"{columns.replace('(9)', '(6)') if 'avro' in layout else columns}, {layout}", table)
        descriptions.append(f"{table}: {size} rows, {layout}")
        rows = _Rows(rng, required, False, sizes[1])
        tables[table] = (rows, size, layout)
        commits = rng.choice([1, 3])
        for commit in range(commits):
            db.execute("BEGIN")
            rows.insert(db, table, range(size)[commit::commits])
            db.execute("COMMIT")
        if "PRIMARY KEY (id)" in layout:
            db.execute("BEGIN")
            rows.insert(db, table, rng.sample(range(size), size // 4))
            db.execute("COMMIT")
        if rng.random() < 0.4:
            db.execute(f"DELETE FROM {table} WHERE id % 7 = 3")

    ordinary = ", ".join(f"{column.name} {column.ordinary_type}" for column in COLUMNS)
    db.execute(f"CREATE TABLE {ORDINARY_TABLE} (id INTEGER PRIMARY KEY, ref INTEGER, {ordinary})")
    _Rows(rng, (), True, sizes[1]).insert(db, ORDINARY_TABLE, range(10))

    db.execute(f"CREATE TEMP VIEW {VIEW} AS SELECT * FROM p WHERE tiny IS NOT 0")

    if rng.random() < 0.25:
        db.execute("BEGIN")
        for table, (rows, size, _) in tables.items():
            rows.insert(db, table, range(size, size + 4))
            db.execute(f"UPDATE {table} SET tiny = 9 WHERE id % 11 = 1")
            db.execute(f"DELETE FROM {table} WHERE id % 13 = 2")
        descriptions.append("with uncommitted changes")
    return "; ".join(descriptions)
