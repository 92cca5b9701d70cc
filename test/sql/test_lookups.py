"""Lookups by key take short cuts, which must give what a full scan gives."""

import json
import random
import shutil
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import connect, open_table, quote, scan_stats
from support.fixtures import FIXTURE_NAMES, load_fixture
from support.manifests import edit_manifests
from support.writing import create, numbered, run

ROUNDS = 3  # A table's first lookup goes to a reader, and a block is kept when it is needed again.


def latest_schema(path):
    return numbered(path, "schema")[-1]


KEYED = [name for name in FIXTURE_NAMES if latest_schema(load_fixture(name).table)["primaryKeys"]]


def check_lookups(db, columns, absent=(), most=60):
    """Looks up values of `columns`, and gives the share of the last round that took the short cut."""
    everything = db.execute("SELECT rowid, * FROM t")
    names = [column[0] for column in everything.description]
    by_key = {key: [] for key in absent}
    for row in everything:
        by_key.setdefault(tuple(row[names.index(name)] for name in columns), []).append(row)
    keys = random.Random(0).sample(list(by_key), min(most, len(by_key)))
    sql = f"SELECT rowid, * FROM t WHERE {' AND '.join(f'{quote(name)} IS ?' for name in columns)}"
    for _ in range(ROUNDS):
        direct = 0
        for key in keys:
            assert db.execute(sql, key).fetchall() == by_key[key], key
            direct += scan_stats(db)["direct_lookups"]
    return direct / max(len(keys), 1)


@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize("name", KEYED)
def test_tables_of_java(db, name, warm):
    db.execute("SELECT paimon_config('cache', ?)", ("64 mb" if warm else 0,))
    fixture = load_fixture(name)
    schema = latest_schema(fixture.table)
    partition = schema["partitionKeys"]
    key = [column for column in schema["primaryKeys"] if column not in partition]
    seen = set()
    for read in reversed(fixture.reads):
        open_table(db, fixture.table, options=read.options | fixture.latest.sql_options)
        if not {*partition, *key} <= set(read.dump.names):
            continue
        # Keys of other snapshots have been deleted, or are yet to come.
        seen |= set(db.execute(f"SELECT {', '.join(map(quote, partition + key))} FROM t"))
        run(db, "BEGIN" if warm else "")  # Only a transaction keeps a table of the past open.
        for size in range(len(partition) + 1, len(partition + key) + 1):
            check_lookups(db, (partition + key)[:size], sorted({row[:size] for row in seen}, key=repr))
        db.commit()


def fill(db, path, options="", key_type="INT"):
    """Several runs of many pages, with updates, deletes and keys that straddle pages."""
    create(
        db,
        path,
        f"p INT, a {key_type}, b INT, v INT, s STRING, PRIMARY KEY (p, a, b), PARTITIONED BY (p), "
        f"'parquet.page.row.count.limit'='64' {options}",
    )
    numbers = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 5999)"
    run(
        db,
        f"""{numbers} INSERT INTO t SELECT i % 2, i / 14 * 2, i % 14, i, nullif('s' || (i % 9), 's0') FROM n;
        UPDATE t SET v = -v WHERE v % 5 = 0;
        DELETE FROM t WHERE v % 7 = 0 OR a = 100;
        {numbers} INSERT OR REPLACE INTO t SELECT i % 2, i / 14 * 2, i % 14, i + 1, 'again' FROM n WHERE i % 21 = 0""",
    )


@pytest.mark.parametrize(
    ("options", "key_type"),
    [
        (", 'bucket'='1', 'write-only'='true'", "INT"),
        (", 'bucket'='3', 'write-only'='true'", "STRING"),
        (", 'bucket'='-1'", "BIGINT"),
        (", 'bucket'='2', 'file.format'='orc'", "INT"),
        (", 'bucket'='2', 'file.format'='avro'", "INT"),
    ],
)
def test_runs_of_many_pages(db, tmp_path, options, key_type):
    fill(db, tmp_path / "t", options, key_type)
    value = str if key_type == "STRING" else int
    absent = [(p, value(a)) for p in (0, 2) for a in (-1, 1, 100, 433, 10_000)]
    assert check_lookups(db, ["p", "a"], absent, 900) == 1
    assert check_lookups(db, ["p", "a", "b"], [(0, value(a), b) for a in range(50) for b in range(14)], 900) == 1
    assert check_lookups(db, ["p", "a", "s"], [(0, value(a), "s1") for a in range(400)], 300) == 1


def test_a_sequence_field_decides(db, tmp_path):
    create(db, tmp_path / "t", "k INT, v INT, PRIMARY KEY (k), 'bucket'='1', 'sequence.field'='v'")
    run(db, "INSERT INTO t VALUES (1, 9), (2, 1), (3, 3); INSERT OR REPLACE INTO t VALUES (1, 5), (2, 7)")
    assert db.execute("SELECT * FROM t").fetchall() == [(1, 9), (2, 7), (3, 3)]
    assert check_lookups(db, ["k"]) == pytest.approx(1 / 3)


@pytest.mark.parametrize(("levels", "winner"), [((0, 0, 0), 2), ((0, 0, 1), 1), ((0, 2, 1), 0), ((2, 1, 3), 1)])
def test_equal_sequence_numbers(db, tmp_path, levels, winner):
    """Writers that race number their records alike. The lower level wins, and then the later commit."""
    definition = "k INT, v INT, op STRING, PRIMARY KEY (k), 'bucket'='1', 'write-only'='true', 'rowkind.field'='op'"
    path, files = tmp_path / "t", {}
    with closing(connect()) as writer:
        create(writer, path, definition)
        for v in range(3):
            # Each file is replaced by the first file of another table, whose numbers start at 0.
            other = create(writer, tmp_path / f"other{v}", definition, f"other{v}")
            records = [(k, v, "-D" if k % 4 == v else "+I") for k in range(40)]
            for name in ("t", f"other{v}"):
                run(writer, f"INSERT INTO {name} VALUES {str(records)[1:-1]}")
            (file,) = (file for file in path.rglob("*.parquet") if file.name not in files)
            shutil.copyfile(next(other.rglob("*.parquet")), file)
            files[file.name] = {"_LEVEL": levels[v], "_FILE_SIZE": file.stat().st_size}
    numbers = {"_MIN_SEQUENCE_NUMBER": 0, "_MAX_SEQUENCE_NUMBER": 39}
    edit_manifests(path, lambda entry: entry["_FILE"].update(files[entry["_FILE"]["_FILE_NAME"]] | numbers))
    open_table(db, path)
    assert db.execute("SELECT k, v FROM t").fetchall() == [(k, winner) for k in range(40) if k % 4 != winner]
    assert check_lookups(db, ["k"], [(k,) for k in range(40)]) == 1


@pytest.mark.parametrize("cache", [0, "20 kb", "2 mb"])
def test_a_cache_that_holds_little(db, tmp_path, cache):
    fill(db, tmp_path / "t", ", 'bucket'='1'")
    db.execute("SELECT paimon_config('cache', ?)", (cache,))
    check_lookups(db, ["p", "a"])
    check_lookups(db, ["p", "a", "b"], [(0, a, b) for a in range(0, 200, 2) for b in range(0, 14, 2)], 200)


def first_lookup(path, where):
    with closing(connect()) as db:
        open_table(db, path)
        return db.execute(f"SELECT v FROM t WHERE {where}").fetchall(), scan_stats(db)["files_read"]


def test_runs_are_asked_newest_first(db, tmp_path):
    path = create(db, tmp_path / "t", "k INT, v INT, PRIMARY KEY (k), 'bucket'='1', 'write-only'='true'")
    run(
        db,
        """INSERT INTO t VALUES (0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (9, 0);
        UPDATE t SET v = 1 WHERE k IN (0, 1, 2, 9);
        BEGIN; UPDATE t SET v = 2 WHERE k IN (0, 1, 9); DELETE FROM t WHERE k = 4; COMMIT""",
    )
    assert first_lookup(path, "k = 1") == ([(2,)], 1)
    assert first_lookup(path, "k = 2") == ([(1,)], 2)
    assert first_lookup(path, "k = 3") == ([(0,)], 3)
    assert first_lookup(path, "k = 4") == ([], 1)
    assert first_lookup(path, "k = 1 AND v = 0") == ([], 1)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_row_from_part_of_a_page(tmp_path, version):
    """Long values come first, so that a row lies later in the page's bytes than among its rows."""
    count = 60_000
    columns = {
        "k": list(range(count)),
        "v": [f"{k:0{200 if k < 4000 else 1}}" for k in range(count)],
        "sparse": [k * 3 if k < 40_000 and k % 7 else None for k in range(count)],
        "fixed": pa.array([b"%016d" % k for k in range(count)], pa.binary(16)),
        "flag": [k % 3 == 0 for k in range(count)],
    }
    table = pa.table(columns)
    path = tmp_path / "wide.parquet"
    pq.write_table(
        table,
        path,
        compression="zstd",
        use_dictionary=False,
        data_page_size=64 << 20,
        max_rows_per_page=count,
        data_page_version=version,
        write_page_checksum=True,
    )
    for k in [*range(0, count, 997), count - 1]:
        with closing(connect()) as db:
            open_table(db, path)
            expected = tuple(table.slice(k, 1).to_pylist()[0].values())
            assert db.execute("SELECT * FROM t WHERE k = ?", (k,)).fetchall() == [expected]


@pytest.fixture
def warm_table(db, tmp_path):
    """The path of `t`, whose lookups take the short cut."""
    path = create(db, tmp_path / "t", "k INT, v STRING, PRIMARY KEY (k), 'bucket'='1'")
    run(db, "INSERT INTO t VALUES (1, 'a'), (2, 'b'); INSERT INTO t VALUES (3, 'c')")
    assert check_lookups(db, ["k"]) == 1
    return path


def found(db, key):
    answers = [db.execute("SELECT * FROM t WHERE k = ?", (key,)).fetchall() for _ in range(ROUNDS)]
    assert answers == answers[:1] * ROUNDS
    return answers[0]


def test_commits_of_others_are_seen_between_transactions(db, warm_table):
    with closing(connect()) as other:
        open_table(other, warm_table)
        other.execute("UPDATE t SET v = 'new' WHERE k = 1")
        assert found(db, 1) == [(1, "new")]
        db.execute("BEGIN")
        assert found(db, 2) == [(2, "b")]
        other.execute("DELETE FROM t WHERE k = 2")
        assert found(db, 2) == [(2, "b")]
        db.execute("COMMIT")
        assert found(db, 2) == []


def test_uncommitted_rows_are_seen(db, warm_table):
    run(db, "BEGIN; UPDATE t SET v = 'mine' WHERE k = 1; DELETE FROM t WHERE k = 2")
    assert (found(db, 1), found(db, 2)) == ([(1, "mine")], [])
    db.execute("ROLLBACK")
    assert (found(db, 1), found(db, 2)) == ([(1, "a")], [(2, "b")])


def test_a_snapshot_id_that_is_used_again(db, warm_table):
    with closing(connect()) as other:
        open_table(other, warm_table)
        run(other, "SELECT paimon_rollback('t', 1); INSERT INTO t VALUES (3, 'other')")
    assert len(numbered(warm_table, "snapshot")) == 2
    assert found(db, 3) == [(3, "other")]


def test_a_table_that_is_made_again(db, warm_table):
    shutil.rmtree(warm_table)
    with closing(connect()) as other:
        create(other, warm_table, "k INT, v STRING, PRIMARY KEY (k), 'bucket'='1'")
        run(other, "INSERT INTO t VALUES (1, 'x'), (2, 'y'); INSERT INTO t VALUES (3, 'z')")
    assert found(db, 1) == [(1, "x")]


def test_a_new_schema_with_no_new_snapshot(db, warm_table):
    changed = latest_schema(warm_table) | {"id": 1}
    changed["options"]["scan.snapshot-id"] = "1"
    (warm_table / "schema" / "schema-1").write_text(json.dumps(changed))
    assert found(db, 3) == []


def test_a_fallback_branch_that_is_made_later(db, tmp_path):
    path = create(db, tmp_path / "t", "p INT, k INT, PRIMARY KEY (p, k), PARTITIONED BY (p), 'bucket'='1'")
    db.execute("INSERT INTO t VALUES (1, 1)")
    open_table(db, path, "both", {"scan.fallback-branch": "later"})
    assert db.execute("SELECT * FROM both").fetchall() == [(1, 1)]
    db.execute("SELECT paimon_create_branch('t', 'later')")
    open_table(db, path, "later", {"branch": "later"})
    db.execute("INSERT INTO later VALUES (2, 2)")
    assert db.execute("SELECT * FROM both ORDER BY p").fetchall() == [(1, 1), (2, 2)]
