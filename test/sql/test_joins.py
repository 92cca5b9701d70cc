"""A Paimon table as the inner loop of a join."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import fixture_table, native_copy, open_table, scan_stats

SPELLINGS = ["5", "05", "5.0", " 5", "5e0", "five", "FIVE", "five ", "", "0.3", "1.0e+20", "9007199254740993", None]
PROBES = [5, 5.0, "5", "05", "five", b"5", None, 0.1 + 0.2, 1e20, 2**53 + 1, 7, ""]


def agree(db, query):
    """Runs a query on the table and on its native copy, and returns the counters."""
    wanted = sorted(db.execute(query.format("native")), key=repr)
    assert wanted
    assert sorted(db.execute(query.format("t")), key=repr) == wanted
    return scan_stats(db)


def prepare(db, path, kind, values):
    open_table(db, path)
    native_copy(db)
    db.execute(f"CREATE TABLE l(v {kind})")
    db.executemany("INSERT INTO l VALUES (?)", [(value,) for value in values])


@pytest.fixture(params=["256 mb", 1])
def spills(request, db):
    db.execute("SELECT paimon_config('memory', ?)", (request.param,))
    return request.param == 1


def test_a_join_on_the_key_does_lookups(db):
    prepare(db, fixture_table("pruning_keys"), "INTEGER", range(0, 2000, 100))
    stats = agree(db, "SELECT * FROM l LEFT JOIN {} a ON a.id = l.v")
    assert (stats["scans"], stats["buckets_read"], stats["join_indexes"]) == (20, 20, 0)
    assert stats["rows_read"] <= 20 * 3 * 25


def test_the_planner_chooses_lookups(db):
    prepare(db, fixture_table("pruning_keys"), "INTEGER", [5, 6])
    db.execute("ANALYZE")
    assert agree(db, "SELECT * FROM {} a JOIN l ON a.id = l.v")["scans"] == 2


def test_very_many_lookups_give_way_to_an_index_that_fits(db, spills):
    prepare(db, fixture_table("pruning_keys"), "INTEGER", range(300))
    stats = agree(db, "SELECT * FROM l LEFT JOIN {} a ON a.id = l.v")
    assert (stats["join_indexes"], stats["join_indexes_spilled"]) == (int(not spills), 0)


def test_lookups_that_each_read_the_whole_file_give_way_to_an_index_on_disk(db):
    db.execute("SELECT paimon_config('memory', 1), paimon_config('cache', 1)")
    prepare(db, fixture_table("deletion_vectors_keyed_32"), "INTEGER", [*range(80)] * 10)
    stats = agree(db, "SELECT * FROM l LEFT JOIN {} a ON a.id = l.v")
    assert stats["scans"] < 100
    assert stats["join_indexes_spilled"] == 1


@pytest.mark.parametrize("case", ["pruning_append", "pruning_keys"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM l LEFT JOIN {} a ON a.amount = l.v",
        "SELECT * FROM l CROSS JOIN {} a ON a.amount IS l.v AND a.id > 100 AND a.name > 'n00' || l.v",
        "SELECT v, (SELECT sum(id) FROM {} a WHERE a.amount = l.v) FROM l",
    ],
)
def test_a_join_on_another_column_scans_a_bounded_number_of_times(db, spills, case, query):
    prepare(db, fixture_table(case), "INTEGER", [*range(1, 200), None])
    stats = agree(db, query)
    assert stats["scans"] <= 3
    assert (stats["join_indexes"], stats["join_indexes_spilled"]) == (1, int(spills))


@pytest.mark.parametrize("kind", ["INTEGER", "REAL", "TEXT", "NUMERIC", ""])
@pytest.mark.parametrize(
    "on", ["a.s = l.v", "a.s = +l.v", "a.s IS l.v", "a.s = l.v COLLATE NOCASE", "a.s = l.v COLLATE RTRIM"]
)
def test_text_meets_every_affinity(db, spills, tmp_path, kind, on):
    pq.write_table(pa.table({"s": SPELLINGS * 3, "n": range(3 * len(SPELLINGS))}), tmp_path / "t.parquet")
    prepare(db, tmp_path / "t.parquet", kind, PROBES * 3)
    db.execute("PRAGMA automatic_index=OFF")
    assert agree(db, f"SELECT l.rowid, a.n FROM l LEFT JOIN {{}} a ON {on}")["scans"] == 2


def test_a_text_key_against_integers_does_not_scan_per_row(db):
    prepare(db, fixture_table("pruning_append"), "INTEGER", range(100))
    assert agree(db, "SELECT * FROM l LEFT JOIN {} a ON a.name = l.v")["scans"] == 2


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM {} WHERE id = 7 OR amount = 7 OR name = 'n00107'",
        "SELECT * FROM l RIGHT JOIN {} a ON a.amount = l.v",
        "SELECT * FROM l FULL JOIN {} a ON a.id = l.v",
        "SELECT * FROM l JOIN {} a ON a.id = l.v OR a.amount = l.v",
    ],
)
def test_rows_keep_their_identity_under_any_filter(db, spills, query):
    prepare(db, fixture_table("pruning_keys"), "INTEGER", [7, 14, 14, 99, 605, 5000])
    agree(db, query)


def test_columns_past_the_63rd_are_read_on_demand(db, tmp_path):
    pq.write_table(pa.table({f"c{i}": range(i, i + 10000) for i in range(100)}), tmp_path / "t.parquet")
    prepare(db, tmp_path / "t.parquet", "INTEGER", range(90, 120))
    everything = agree(db, "SELECT * FROM {}")["pages_read"]
    assert agree(db, "SELECT c0, CASE WHEN c0 > 9000 THEN c80 END FROM {}")["pages_read"] < everything / 10
    agree(db, "SELECT c64, c66, c68, c70, c72, c74, c76, c78, c80, c82, c84 FROM {} WHERE c99 < 200")
    agree(db, "SELECT c70 FROM l LEFT JOIN {} a ON a.c90 = l.v")
