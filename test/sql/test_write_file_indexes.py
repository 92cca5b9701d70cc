"""We write the file indexes that a table asks for, and they go wherever their data files go."""

import random
import sqlite3

import pytest

from support.extension import literal, native_copy, scan_stats
from support.filters import assert_filters_match_native
from support.writing import create, files, rows, run

KINDS = ["bloom-filter", "bitmap", "bsi", "range-bitmap"]
APART = "'file-index.bitmap.columns'=v, 'file-index.in-manifest-threshold'='1 b'"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("threshold", "index_files"), [("1 b", 2), ("1 MB", 0)])
def test_an_index_skips_files_whose_bounds_match(db, tmp_path, kind, threshold, index_files):
    options = f"'file-index.{kind}.columns'=' v , id', 'file-index.in-manifest-threshold'='{threshold}'"
    options += ", 'file-index.bloom-filter.v.items'=100" * (kind == "bloom-filter")
    path = create(db, tmp_path / "t", f"id INT, v INT, {options}")
    db.execute("INSERT INTO t VALUES (1, -9), (2, 5), (3, NULL), (4, 9)")
    db.execute("INSERT INTO t VALUES (5, -9), (6, 6), (7, 9)")
    assert len(list(path.rglob("*.parquet.index"))) == index_files
    assert rows(db, "t WHERE v = 5") == [(2, 5)]
    assert (scan_stats(db)["files_read"], scan_stats(db)["files_skipped"]) == (1, 1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("layout", ["bucket=-1", "PRIMARY KEY (id), bucket=2, 'deletion-vectors.enabled'=true"])
def test_indexes_change_no_answer(db, tmp_path, kind, layout):
    """The least BIGINT, and a wide decimal, leave a file without a bit-sliced index."""
    indexed = "id,n,wide,at" if kind == "bsi" else "id,n,s,x,at"
    columns = "id INT, n BIGINT, wide DECIMAL(25, 0), s STRING, x DOUBLE, at TIMESTAMP(9)"
    create(db, tmp_path / "t", f"{columns}, {layout}, 'file-index.{kind}.columns'='{indexed}', decimals=text")
    rng = random.Random(kind)
    pools = [
        [None, -3, 0, 7, 2**63 - 1],
        [None, -1, 5],
        [None, "", "a", "é"],
        [None, -0.5, 0.0, 1e300],
        [None, "1969-12-31 23:59:59.999999999", "2026-01-02 03:04:05.000000001"],
    ]
    for step in range(3):
        db.execute("BEGIN")
        db.executemany(
            "INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)",
            [[rng.randrange(300), *map(rng.choice, pools)] for _ in range(200)],
        )
        db.execute("COMMIT")
        pools[0].append(-(2**63))
        pools[1].append("1" + "0" * 22)
        db.execute("DELETE FROM t WHERE id % 10 = ?", [step])
    native_copy(db)
    assert_filters_match_native(db, rng, rounds=10)
    db.execute("SELECT paimon_compact('t')").fetchall()
    assert_filters_match_native(db, rng, rounds=10)


@pytest.mark.parametrize("layout", ["bucket=-1", "PRIMARY KEY (id), bucket=1", "PRIMARY KEY (id), bucket=-2"])
def test_no_index_outlives_its_data_file(db, tmp_path, layout):
    path = create(db, tmp_path / "t", f"id INT, v INT, {layout}, {APART}")
    run(
        db,
        """INSERT INTO t VALUES (1, 1), (2, 2); SELECT paimon_compact('t');
        BEGIN; INSERT INTO t VALUES (3, 3); SELECT count(*) FROM t; ROLLBACK;
        BEGIN; INSERT INTO t VALUES (4, 4), (5, 5); SAVEPOINT s; INSERT INTO t VALUES (6, 6); SAVEPOINT later;
        ROLLBACK TO s; DELETE FROM t WHERE id = 4; COMMIT;
        SELECT paimon_compact('t');
        SELECT paimon_alter('t', 'SET snapshot.num-retained.min=1');
        SELECT paimon_alter('t', 'SET snapshot.num-retained.max=1');
        SELECT paimon_expire('t')""",
    )
    assert rows(db, "t WHERE v > 0") == [(1, 1), (2, 2), (5, 5)]
    names = {file.name for file in files(path) if file.parent.name.startswith("bucket-")}
    assert {name + ".index" for name in names if not name.endswith(".index")} == {
        name for name in names if name.endswith(".index")
    }


def test_a_large_index_does_not_make_every_commit_rewrite_the_table(db, tmp_path):
    """The bitmap index outgrows the memory several times over, and the Bloom filter does not grow."""
    db.execute("SELECT paimon_config('memory', '1 mb')")
    options = "'file-index.bitmap.columns'=s, 'file-index.bloom-filter.columns'=v, 'metadata.stats-mode'=none"
    path = create(db, tmp_path / "t", f"v INT, s STRING, {options}")
    db.execute(
        """WITH RECURSIVE n(v) AS (SELECT 0 UNION ALL SELECT v + 2 FROM n WHERE v < 200000)
        INSERT INTO t SELECT v, printf('%060d', v) FROM n"""
    )
    loaded = set(path.rglob("*.parquet"))
    db.execute("INSERT INTO t VALUES (1, 'a')")
    assert len(set(path.rglob("*.parquet")) - loaded) == 1
    assert rows(db, "t WHERE v = 1") == [(1, "a")]
    assert scan_stats(db)["files_read"] == 1
    assert rows(db, f"t WHERE s = '{8:060}'") == [(8, f"{8:060}")]


@pytest.mark.parametrize(
    "option",
    [
        "'file-index.bloom-filter.v.fpp'=1",
        "'file-index.bloom-filter.v.items'=0",
        "'file-index.bloom-filter.v.items'=2000000000",
        "'file-index.bitmap.v.version'=3",
        "'file-index.bitmap.v.index-block-size'=big",
    ],
)
def test_a_bad_setting_is_named(db, tmp_path, option):
    definition = f"{literal(tmp_path / 't')}, v INT, 'file-index.bloom-filter.columns'=v, {APART}, {option}"
    with pytest.raises(sqlite3.OperationalError, match=option.split("=")[0]):
        run(db, f"CREATE VIRTUAL TABLE t USING paimon({definition}); INSERT INTO t VALUES (1)")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("RESET file-index.bloom-filter.columns", "needs 'v' in 'file-index.bloom-filter.columns'"),
        ("SET file-index.bloom-filter.columns='m[a]'", "needs 'v'"),
        ("SET file-index.bitmap.v.version=1", "needs 'v' in 'file-index.bitmap.columns'"),
        ("SET 'file-index.bloom-filter.m[b].items'=5", r"needs 'm\[b\]'"),
        ("SET file-index.bitmap.columns=' '", "names no column"),
    ],
)
def test_no_change_leaves_index_options_that_java_rejects(db, tmp_path, change, cause):
    settings = ", ".join(f"'file-index.bloom-filter.{name}.items'=9" for name in ("v", "m", "m[a]"))
    create(db, tmp_path / "t", f"v INT, m MAP<STRING, INT>, 'file-index.bloom-filter.columns'='v, m[a]', {settings}")
    with pytest.raises(sqlite3.OperationalError, match=cause):
        db.execute("SELECT paimon_alter('t', ?)", [change])
