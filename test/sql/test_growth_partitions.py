"""A statement of a long transaction deals only with the partitions that it names."""

import random

import pytest

from support import scan_stats
from support.writing import create

LAYOUTS = [
    ", PRIMARY KEY (p, s, id), bucket=2",
    ", PRIMARY KEY (p, s, id)",
    ", PRIMARY KEY (p, s, id), bucket=1, 'deletion-vectors.enabled'=true",
    "",
    ", 'deletion-vectors.enabled'=true",
]


def fill(db, path, layout, count):
    create(db, path, f"p INT, s STRING, id INT, v INT, PARTITIONED BY (p, s){layout}")
    db.execute("CREATE TABLE native(p INT, s TEXT, id INT, v INT)")
    values = [(p, f"name number {p % 2}", key, 0) for p in range(count) for key in range(3)]
    db.executemany("INSERT INTO native VALUES (?, ?, ?, ?)", values)
    db.execute("INSERT INTO t SELECT * FROM native")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_update_reads_no_manifest_after_the_first(db, tmp_path, layout):
    fill(db, tmp_path / "t", layout, 20)
    db.execute("BEGIN")
    for p in range(20):
        db.execute("UPDATE t SET v = 1 WHERE p = ? AND s = ? AND id = 1", (p, f"name number {p % 2}"))
        stats = scan_stats(db)
        assert (stats["partitions_read"], stats["partitions_skipped"]) == (1, 19)
        assert (stats["manifests_read"] == 0) == (p > 0)
    db.execute("COMMIT")
    assert db.execute("SELECT id, sum(v) FROM t GROUP BY id").fetchall() == [(0, 0), (1, 20), (2, 0)]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(3))
def test_edits_and_savepoints_across_partitions_match_a_native_table(db, tmp_path, layout, seed):
    rng = random.Random(seed)
    fill(db, tmp_path / "t", layout, 6)
    db.execute("BEGIN")
    depth = 0
    for step in range(300):
        p = rng.randrange(9)
        name = f"'name number {p % 2}'"
        where = rng.choice([f"p = {p} AND s = {name}", f"p IN ({p}, 2, 20) AND s IN ({name}, 'x')", f"p = {p}"])
        action = rng.randrange(7)
        if action == 0:
            db.execute(f"SAVEPOINT s{depth}")
            depth += 1
        elif action == 1 and depth > 0:
            depth = rng.randrange(depth)
            db.execute(f"RELEASE s{depth}")
        elif action == 2 and depth > 0:
            depth = rng.randrange(depth) + 1
            db.execute(f"ROLLBACK TO s{depth - 1}")
        else:
            change = rng.choice(
                [
                    f"INSERT INTO {{}} VALUES ({p}, {name}, {step + 10}, 0)",
                    f"UPDATE {{}} SET v = v + 1 WHERE {where} AND id % 2 = {step % 2}",
                    f"DELETE FROM {{}} WHERE {where} AND id % 5 = {step % 5}",
                ]
            )
            for table in "t", "native":
                db.execute(change.format(table))
        query = f"SELECT * FROM {{}} WHERE {where}"
        assert sorted(db.execute(query.format("t"))) == sorted(db.execute(query.format("native")))
    db.execute("COMMIT")
    assert sorted(db.execute("SELECT * FROM t")) == sorted(db.execute("SELECT * FROM native"))
