"""Which snapshot and which columns a statement sees, while others commit."""

import json
import shutil
import sqlite3

import pytest

from support import ROOT, fixture_table, open_table

SHOP = ROOT / "sql" / "warehouse" / "shop.db"
VERSION = "SELECT max(_paimon_version) FROM t"


@pytest.fixture
def commit(db, tmp_path):
    """Opens a table at its first snapshot; each call publishes the next, as another writer would."""
    snapshots = shutil.copytree(SHOP / "orders", tmp_path / "t") / "snapshot"
    waiting = [(snapshots / f"snapshot-{n}").rename(snapshots / f".snapshot-{n}") for n in (4, 3, 2)]
    open_table(db, tmp_path / "t")

    def commit():
        file = waiting.pop()
        file.rename(file.with_name(file.name[1:]))

    return commit


def one(db, query):
    return db.execute(query).fetchone()[0]


def test_each_statement_sees_the_latest(db, commit):
    assert one(db, VERSION) == 1
    commit()
    assert one(db, VERSION) == 2


def test_a_statement_sees_one_snapshot(db, commit, tmp_path):
    open_table(db, tmp_path / "t", "again")
    db.create_function("publish", 1, lambda n: commit() or n)
    query = f"SELECT publish(({VERSION})) UNION ALL {VERSION} UNION ALL SELECT max(_paimon_version) FROM again"
    assert db.execute(query).fetchall() == [(1,)] * 3


def test_a_trigger_sees_one_snapshot_in_all_its_firings(db, commit):
    db.create_function("publish", 0, commit)
    db.executescript(f"""CREATE TABLE l(n); CREATE TABLE seen(version);
        CREATE TRIGGER r AFTER INSERT ON l BEGIN INSERT INTO seen {VERSION}; SELECT publish(); END;
        INSERT INTO l VALUES (1), (2)""")
    assert db.execute("SELECT * FROM seen").fetchall() == [(1,), (1,)]
    assert one(db, VERSION) == 3


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_a_transaction_sees_one_snapshot(db, commit, end):
    for version in (1, 2):
        db.execute("BEGIN")
        assert one(db, VERSION) == version
        commit()
        assert one(db, VERSION) == version
        db.execute(end)


def test_a_transaction_that_cannot_be_watched_has_a_snapshot_for_each_statement(db, commit):
    assert one(db, "SELECT count(*) FROM temp.paimon_transaction") == 0
    db.execute("PRAGMA query_only = 1")
    db.execute("BEGIN")
    assert one(db, VERSION) == 1
    commit()
    assert one(db, VERSION) == 2


def test_a_version_as_an_argument(db):
    open_table(db, SHOP / "orders")
    open_table(db, SHOP / "orders", "old", {"snapshot": 2})
    wanted = db.execute("SELECT * FROM old").fetchall()
    assert wanted != db.execute("SELECT * FROM t").fetchall()
    for version in ("2", "'2026-q3'", "'2'"):
        assert db.execute(f"SELECT * FROM t({version})").fetchall() == wanted
    assert one(db, "SELECT count(*) FROM t(NULL)") == 0
    open_table(db, f"{SHOP}/orders$snapshots", "s")
    assert one(db, "SELECT count(*) FROM s, t(s.snapshot_id) WHERE s.snapshot_id = 2") == len(wanted)


def test_a_version_that_lacks_a_column(db):
    open_table(db, fixture_table("branches"))
    total = one(db, "SELECT count(*) FROM t(1)")
    assert one(db, "SELECT count(*) FROM t(1) WHERE on_main IS NULL") == total > 0
    assert one(db, "SELECT count(*) FROM t(1) WHERE on_main > -9e99") == 0
    assert one(db, "SELECT count(on_main) FROM t(1)") == 0


def test_an_expired_snapshot_says_so(db):
    with pytest.raises(sqlite3.Error, match="snapshot 1 of .* has expired"):
        open_table(db, fixture_table("history"), options={"snapshot": 1})


def test_a_table_made_anew_is_not_served_from_the_cache(db, tmp_path):
    shutil.copytree(SHOP / "orders", tmp_path / "t")
    open_table(db, tmp_path / "t")
    assert one(db, "SELECT count(*) FROM t") == 398
    shutil.rmtree(tmp_path / "t")
    shutil.copytree(SHOP / "customers", tmp_path / "t")
    with pytest.raises(sqlite3.Error, match="paimon_refresh"):
        db.execute("SELECT * FROM t")
    db.execute("SELECT paimon_refresh()")
    assert one(db, "SELECT count(city) FROM t") == 60


def test_columns_are_followed_by_id_until_a_refresh(db, tmp_path):
    schemas = shutil.copytree(SHOP / "customers", tmp_path / "t") / "schema"
    open_table(db, tmp_path / "t")
    cities = db.execute("SELECT city FROM t").fetchall()
    schema = json.loads((schemas / "schema-0").read_text()) | {"id": 1, "highestFieldId": 5}
    schema["fields"][2]["name"] = "town"
    schema["fields"].insert(0, {"id": 5, "name": "note", "type": "STRING"})
    (schemas / "schema-1").write_text(json.dumps(schema))
    assert db.execute("SELECT city FROM t").fetchall() == cities
    db.execute("SELECT paimon_refresh()")
    assert db.execute("SELECT town FROM t WHERE note IS NULL").fetchall() == cities


@pytest.mark.parametrize("version", ["'start'", "'2'", "2"])
def test_a_version_holds_in_each_arm_of_an_or(db, version):
    open_table(db, fixture_table("history"))
    query = f"SELECT id FROM t({version}) WHERE id = 1 OR (id = 2 AND run < 9)"
    plan = [row[3] for row in db.execute(f"EXPLAIN QUERY PLAN {query}") if "VIRTUAL TABLE" in row[3]]
    assert all("version = " in scan for scan in plan)
    assert sorted(db.execute(query)) == [(1,), (2,)]


def test_the_snapshots_table_takes_a_version_beside_its_hidden_column(db, tmp_path):
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{tmp_path}/t', n INT)")
    db.executescript("INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
    open_table(db, f"{tmp_path}/t$snapshots", "s")
    query = "SELECT snapshot_id, _paimon_version FROM s(1) WHERE writer_version GLOB 'sqlite-paimon-*'"
    assert (1, 1) in db.execute(query).fetchall()
