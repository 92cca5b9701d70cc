"""Seeded random queries and deletes give what they give on native tables with no index.

RANDOM_QUERY_SEEDS chooses how many sets of tables are tried; each gets QUERIES queries.
"""

import os
import random
import sqlite3
from collections import Counter

import pytest

from support import connect, native_copy
from support.writing import create

QUERIES = 400
TABLES = ["p", "q", "r"]
COLUMNS = "abcd"
# For each type, the values that are stored, and other ways to ask for them.
VALUES = {
    "INT": (["-1", "0", "1", "2", "3", "5"], ["'2'", "'03'", "2.0", "2.5"]),
    "DOUBLE": (["-0.5", "0.0", "1.0", "2.5", "3.0"], ["'2.5'", "3"]),
    "DECIMAL(38, 18)": (["0", "1", "2.5", "'1.000000000000000001'", "3"], ["'2.50'", "1.0"]),
    "DECIMAL(20, 0)": (["1", "2", "3", "9007199254740993"], ["'9007199254740993'", "9007199254740992"]),
    "STRING": (["''", "'a'", "'A'", "'a '", "'ab'", "'3'", "'03'", "'2.5'", "'2026-01-02'"], ["3", "'AB'", "x'61'"]),
    "DATE": (["'2026-01-02'", "'2026-01-03'", "'2026-02-01'", "'+10000-01-01'"], ["'2026-01-02T00:00Z'", "'2026-02'"]),
    "TIMESTAMP(3)": (
        ["'2026-01-02'", "'2026-01-02 03:04'", "'2026-01-02 03:04:00.5'", "'2026-01-03'"],
        ["'2026-01-02T04:04:00.500+01:00'", "'2026-01-02 03'", "2026"],
    ),
    "TIME(3)": (["'00:00'", "'03:04'", "'03:04:00.5'"], ["'3:04:00.500'", "'03'"]),
}
LAYOUTS = ["bucket=-1", "PRIMARY KEY (a), bucket=2", "PRIMARY KEY (a, b), 'write-only'=true, bucket=1"]
LAYOUTS += ["PRIMARY KEY (b, a), PARTITIONED BY (b)", "PARTITIONED BY (c), 'deletion-vectors.enabled'=true"]
JOINS = ["JOIN", "CROSS JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]


class Queries:
    """Writes SQL over tables whose types are in `types`. A scope maps aliases to tables."""

    def __init__(self, rng, types):
        self.rng, self.types, self.aliases = rng, types, 0

    def source(self, tables=TABLES):
        self.aliases += 1
        return {f"t{self.aliases}": self.rng.choice(tables)}

    def column(self, scope):
        alias, name = self.rng.choice(list(scope)), self.rng.choice(COLUMNS + "ab")
        return f"{alias}.{name}", self.types[scope[alias]][name]

    def value(self, kind):
        stored, others = VALUES[kind if self.rng.random() < 0.9 else self.rng.choice(list(VALUES))]
        value = self.rng.choice([*stored, *others, "NULL"])
        return self.rng.choice([value, value, f"coalesce({value}, NULL)"])  # The planner sees only a literal.

    def collated(self, text, chance=0.1):
        return (
            f"{text} COLLATE {self.rng.choice(['NOCASE', 'RTRIM', 'BINARY'])}" if self.rng.random() < chance else text
        )

    def subquery(self, width, tables):
        scope = self.source(tables)
        ((alias, table),) = scope.items()
        results = ", ".join(self.collated(self.column(scope)[0]) for _ in range(width))
        return f"(SELECT {results} FROM {table} {alias} WHERE {self.test(scope, [])})"

    def test(self, scope, tables=TABLES):
        """Subqueries read only `tables`."""
        rng = self.rng
        column, kind = self.column(scope)
        shapes = [
            lambda: f"{column} {rng.choice(['=', '=', '<', '>=', 'IS'])} {self.collated(self.value(kind))}",
            lambda: f"{column} {rng.choice(['!=', 'IS NOT'])} {self.value(kind)}",
            lambda: f"{column} IS {rng.choice(['', 'NOT ', 'NOT '])}NULL",
            lambda: f"{column} GLOB '{rng.choice(['a*', '2026-01*', '*3', '0?'])}'",
            lambda: f"{column} IN ({self.value(kind)}, {self.value(kind)})",
            lambda: f"{column} BETWEEN {self.value(kind)} AND {self.value(kind)}",
            lambda: f"({self.test(scope, [])} {rng.choice(['AND', 'OR'])} {self.test(scope, [])})",
        ]
        nested = [
            lambda: f"{column} {rng.choice(['', '', 'NOT '])}IN {self.subquery(1, tables)}",
            lambda: f"({column}, {self.collated(self.column(scope)[0])}) IN {self.subquery(2, tables)}",
        ]
        return rng.choice(shapes + nested * bool(tables))()

    def select(self):
        rng = self.rng
        scope = self.source()
        text = " ".join(f"{table} {alias}" for alias, table in scope.items())
        for _ in range(rng.choice([0, 1, 1, 2])):
            new = self.source()
            ((alias, table),) = new.items()
            sides = rng.sample([self.collated(self.column(new)[0], 0.05), self.column(scope)[0]], 2)
            scope |= new
            also = f" AND {self.test(scope, [])}" * (rng.random() < 0.6)
            text += f" {rng.choice(JOINS)} {table} {alias} ON {sides[0]} {rng.choice(['=', '=', 'IS', '<'])} {sides[1]}"
            text += also
        where = f" WHERE {self.test(scope)}" * (rng.random() < 0.7)
        return f"SELECT {self.column(scope)[0]}, {self.column(scope)[0]} FROM {text}{where}"

    def delete(self):
        table = self.rng.choice(TABLES)
        return table, f"DELETE FROM {table} WHERE {self.test({table: table}, [t for t in TABLES if t != table])}"


def make_tables(rng, lake, native, folder):
    types = {}
    for table in TABLES:
        types[table] = {name: rng.choice([*VALUES, "INT", "STRING", "STRING"]) for name in COLUMNS}
        columns = ", ".join(f"{name} {kind}" for name, kind in types[table].items())
        decimals = ", decimals=text" * (rng.random() < 0.3)
        create(lake, folder / table, f"{columns}, {rng.choice(LAYOUTS)}{decimals}", table)
        for _ in range(3):
            choices = [VALUES[kind][0] + ["NULL"] * (name > "b") for name, kind in types[table].items()]
            values = ", ".join(f"({', '.join(map(rng.choice, choices))})" for _ in range(5))
            lake.execute(f"INSERT INTO {table} VALUES {values}")
        create(native, folder / table, f"readonly=true{decimals}", "source")
        native_copy(native, "source", table)
        native.execute("DROP TABLE source")
    return types


def answer(db, sql):
    """The rows, or None for one of the two refusals that the manual names."""
    try:
        return Counter(db.execute(sql))
    except sqlite3.OperationalError as error:
        if "decimals=text" not in str(error) and "row-value IN" not in str(error):
            raise
        return None


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_QUERY_SEEDS", "16"))))
def test_answers_are_those_of_native_tables(db, tmp_path, seed):
    rng, native = random.Random(seed), connect()
    native.execute("PRAGMA automatic_index = off")
    db.execute("SELECT paimon_config('memory', ?)", (rng.choice(["256 mb", "256 mb", 1]),))
    queries = Queries(rng, make_tables(rng, db, native, tmp_path))
    refused = 0
    for _ in range(QUERIES):
        sql = queries.select()
        found = answer(db, sql)
        refused += found is None
        assert found in (None, answer(native, sql)), sql
    assert refused < QUERIES / 50
    for _ in range(QUERIES // 20):
        table, sql = queries.delete()
        if any("DECIMAL(38, 18)" in queries.types[name].values() for name in TABLES if f"FROM {name} " in sql):
            continue  # A delete compares those by all their digits, which a native table does not have.
        for connection in db, native:
            connection.execute("BEGIN")
        if answer(db, sql) is not None:
            native.execute(sql)
        assert answer(db, f"SELECT * FROM {table}") == answer(native, f"SELECT * FROM {table}"), sql
        for connection in db, native:
            connection.rollback()
