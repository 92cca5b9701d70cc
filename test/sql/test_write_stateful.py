"""Random statements, savepoints and rollbacks on a Paimon table and on a native one, which must never differ."""

import shutil
import sqlite3
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from support import connect, open_table
from support.writing import create, files

VECTORS = "'deletion-vectors.enabled'=true"
KEY = "PRIMARY KEY (p, id)"
LAYOUTS = {
    "append": "'file.format'=avro",
    "append partitioned": "PARTITIONED BY (p)",
    "append bucketed": "bucket=2, 'bucket-key'=id",
    "append with vectors": f"PARTITIONED BY (p), {VECTORS}",
    "dynamic": f"{KEY}, 'dynamic-bucket.target-row-num'=200",
    "fixed": f"{KEY}, PARTITIONED BY (p), bucket=2, 'num-sorted-run.compaction-trigger'=2",
    "fixed with vectors": f"{KEY}, bucket=2, {VECTORS}, 'file.format'=orc",
    "fixed with changelog": f"{KEY}, bucket=1, 'changelog-producer'=input",
}

ids = st.integers(0, 12)
parts = st.integers(0, 1)
numbers = st.none() | st.integers(-3, 3)
texts = st.none() | st.text("abé", max_size=3)
conditions = st.one_of(
    st.just("1"),
    st.builds("id = {}".format, ids),
    st.builds("id % 3 = {} AND p = {}".format, parts, parts),
    st.builds("id > {} OR n = {}".format, ids, parts),
    st.just("n IS NULL"),
    st.just("id IN (SELECT id + 1 FROM {t} WHERE v > 'a')"),
)


class Twins(RuleBasedStateMachine):
    def __init__(self, layout):
        super().__init__()
        self.keyed = KEY in layout
        self.folder = Path(tempfile.mkdtemp())
        self.db = connect()
        self.path = create(self.db, self.folder / "t", f"p INT NOT NULL, id INT NOT NULL, n INT, v STRING, {layout}")
        key = f", {KEY} ON CONFLICT REPLACE" if self.keyed else ""
        self.db.execute(f"CREATE TABLE native(p INT NOT NULL, id INT NOT NULL, n INT, v TEXT{key})")
        self.other = connect()
        open_table(self.other, self.path)
        self.savepoints = []
        self.committed = Counter()
        self.committed_files = files(self.path)

    def teardown(self):
        try:
            self.compare()
            if self.db.in_transaction:
                self.end("COMMIT")
        finally:
            self.db.close()
            self.other.close()
            shutil.rmtree(self.folder)

    def read(self, table, db=None):
        return Counter((db or self.db).execute(f"SELECT * FROM {table}"))

    def settle(self):
        if not self.db.in_transaction:
            self.savepoints = []
            self.committed = self.read("native")
            self.committed_files = files(self.path)
        assert self.read("t", self.other) == self.committed

    def both(self, sql, *values):
        outcomes = []
        for table in ("t", "native"):
            try:
                self.db.execute(sql.replace("{t}", table), values)
                outcomes.append(self.db.execute("SELECT changes()").fetchone())
            except sqlite3.IntegrityError:
                outcomes.append("refused")
        assert outcomes[0] == outcomes[1]
        self.settle()

    @initialize(memory=st.sampled_from(["64 kb", "256 mb"]), begin=st.booleans())
    def start(self, memory, begin):
        self.db.execute("SELECT paimon_config('memory', ?)", (memory,))
        self.db.execute("BEGIN" if begin else "SELECT 1")

    # Reading is a step of its own, so that writes also follow writes that nothing has read.
    @rule(where=conditions)
    def compare(self, where="1"):
        got, wanted = (self.read(f"{table} WHERE {where.replace('{t}', table)}") for table in ("t", "native"))
        assert got == wanted

    @rule(
        mode=st.sampled_from(["", "OR IGNORE", "OR REPLACE"]),
        rows=st.lists(st.tuples(parts, ids, numbers, texts), min_size=1, max_size=5),
    )
    def insert(self, mode, rows):
        self.both(f"INSERT {mode} INTO {{t}} VALUES {', '.join(['(?, ?, ?, ?)'] * len(rows))}", *sum(rows, ()))

    @rule(first=ids, count=st.sampled_from([40, 700]), fails=st.booleans())
    def insert_many(self, first, count, fails):
        last = "NULL" if fails else "0"
        self.both(
            "WITH RECURSIVE s(i) AS (SELECT ?1 UNION ALL SELECT i + 1 FROM s WHERE i < ?2) "
            f"INSERT INTO {{t}} SELECT iif(i = ?2, {last}, i % 2), i, i % 5, printf('%0200d', i) FROM s",
            first,
            first + count,
        )

    @rule(where=conditions)
    def copy(self, where):
        self.both(f"INSERT INTO {{t}} SELECT p, id + 1, n, v FROM {{t}} WHERE id < 12 AND ({where})")

    @rule(where=conditions, change=st.sampled_from(["n = n + 1", "n = id, v = NULL", "v = v || 'x'", "v = 1.5"]))
    def update(self, where, change):
        self.both(f"UPDATE {{t}} SET {change} WHERE {where}")

    @rule(key=ids, n=numbers)
    def update_from(self, key, n):
        self.both("UPDATE {t} SET n = s.new FROM (SELECT ? AS key, ? AS new) AS s WHERE id = s.key", key, n)

    @rule(mode=st.sampled_from(["ABORT", "IGNORE", "REPLACE"]), old=st.tuples(parts, ids), new=st.tuples(parts, ids))
    def move(self, mode, old, new):
        self.both(f"UPDATE OR {mode} {{t}} SET p = ?, id = ? WHERE p = ? AND id = ?", *new, *old)

    @rule(where=conditions)
    def delete(self, where):
        self.both(f"DELETE FROM {{t}} WHERE {where}")

    @rule()
    def savepoint(self):
        self.savepoints.append(f"s{len(self.savepoints)}")
        self.db.execute(f"SAVEPOINT {self.savepoints[-1]}")

    @precondition(lambda self: self.savepoints)
    @rule(back=st.integers(0, 2), keep=st.booleans())
    def leave_savepoint(self, back, keep):
        index = max(0, len(self.savepoints) - 1 - back)
        self.db.execute(f"{'RELEASE' if keep else 'ROLLBACK TO'} {self.savepoints[index]}")
        del self.savepoints[index + (not keep) :]
        self.settle()

    @precondition(lambda self: self.db.in_transaction)
    @rule(how=st.sampled_from(["COMMIT", "ROLLBACK"]))
    def end(self, how):
        self.db.execute(how)
        assert how == "COMMIT" or files(self.path) == self.committed_files
        self.settle()

    @precondition(lambda self: not self.db.in_transaction)
    @rule(sql=st.sampled_from(["BEGIN", "SELECT paimon_compact('t')"]))
    def between_transactions(self, sql):
        self.db.execute(sql)
        self.settle()


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_it_does_what_a_native_table_does(layout):
    limits = settings(max_examples=15, stateful_step_count=30, deadline=None, database=None)
    run_state_machine_as_test(lambda: Twins(layout), settings=limits)
