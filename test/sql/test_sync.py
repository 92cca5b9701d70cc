"""paimon_sync, on histories that Java wrote. test/interop/test_sync.py adds random ones, and kills."""

import re
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import ROOT, connect, fixture_table, open_table, quote, scan_stats
from support.fixtures import FIXTURE_NAMES
from support.replay import Replay


def sync(db, table="t", local="local"):
    return db.execute("SELECT paimon_sync(?, ?)", [table, local]).fetchone()[0]


def names(db, table):
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])]


def rows(db, table, like="t"):
    return Counter(db.execute(f"SELECT {', '.join(map(quote, names(db, like)))} FROM {table}"))


def assert_in_step(db):
    assert sorted(names(db, "local")) == sorted(names(db, "t"))
    assert rows(db, "local") == rows(db, "t")


def log_changes(db):
    db.execute("CREATE TABLE log(event)")
    for event in ("INSERT", "UPDATE", "DELETE"):
        db.execute(f"CREATE TRIGGER on_{event} BEFORE {event} ON local BEGIN INSERT INTO log VALUES ('{event}'); END")


def drain_log(db):
    return Counter(event for (event,) in db.execute("DELETE FROM log RETURNING event"))


@pytest.fixture
def history(db, tmp_path):
    """Snapshot n, from 2 to 5, writes the keys n and n + 1. The copy is synced at 2."""
    replay = Replay("history", tmp_path / "table")
    replay.go_to(2)
    open_table(db, replay.path)
    assert sync(db) == 3
    return replay


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("fixture", FIXTURE_NAMES)
def test_it_follows_every_history_there_and_back(db, tmp_path, fixture, stride):
    replay = Replay(fixture, tmp_path / "table")
    open_table(db, replay.path, options={"decimals": "text"})
    sync(db)
    log_changes(db)
    for snapshot in [*replay.ids[::stride], *replay.ids[-1:], *replay.ids[:1]]:
        columns, before = names(db, "local"), rows(db, "local", "local")
        replay.go_to(snapshot)
        changed = sync(db)
        db.execute("SELECT paimon_refresh()")
        assert_in_step(db)
        events = drain_log(db)
        assert changed == events.total()
        if names(db, "local") == columns and not fixture.startswith(("evolution", "swapped")):
            after = rows(db, "local", "local")
            assert events["INSERT"] + events["UPDATE"] == (after - before).total()
            assert events["DELETE"] + events["UPDATE"] == (before - after).total()
        assert db.execute("SELECT snapshot_id FROM paimon_sync_state").fetchall() == [(snapshot,)]
        assert sync(db) == 0


def test_the_local_table_has_the_same_key(db):
    open_table(db, ROOT / "sql/warehouse/shop.db/orders")
    assert sync(db) == 398
    assert names(db, "local") == names(db, "t")
    assert db.execute("SELECT name FROM pragma_table_info('local') WHERE pk ORDER BY pk").fetchall() == [
        ("day",),
        ("id",),
    ]


def test_nothing_new_reads_no_file_and_writes_nothing(db, history):
    db.execute("PRAGMA query_only=1")
    assert sync(db) == 0
    assert scan_stats(db)["manifests_read"] == 0


def test_it_reads_only_what_changed(db, tmp_path):
    replay = Replay("partition_overwritten", tmp_path / "table")
    replay.go_to(2)
    open_table(db, replay.path)
    sync(db)
    replay.go_to(3)
    assert sync(db) == 1
    assert scan_stats(db)["rows_read"] == 1


@pytest.mark.parametrize("lost", ["snapshot", "manifest list"])
def test_an_expired_position_is_reconciled(db, history, lost):
    history.go_to(5)
    [name] = db.execute(f"SELECT base_manifest_list FROM {open_table(db, f'{history.path}$snapshots', 's')}").fetchone()
    (history.path / ("snapshot/snapshot-2" if lost == "snapshot" else f"manifest/{name}")).unlink()
    assert sync(db) == 4
    assert_in_step(db)


def test_a_table_made_anew_with_the_same_snapshot_id(db, history):
    shutil.rmtree(history.path)
    Replay("changelog_input", history.path).go_to(2)
    sync(db)
    open_table(db, history.path)
    assert_in_step(db)


def test_another_key_is_refused(db, history):
    before = rows(db, "local", "local")
    open_table(db, fixture_table("partition_overwritten"))
    with pytest.raises(sqlite3.OperationalError, match="another primary key"):
        sync(db)
    assert rows(db, "local", "local") == before


def test_the_position_is_part_of_the_transaction(db, history):
    history.go_to(4)
    db.execute("BEGIN")
    assert sync(db) == 3
    db.execute("ROLLBACK")
    assert sync(db) == 3
    assert_in_step(db)


@pytest.mark.parametrize("inside", [False, True])
def test_a_failure_undoes_the_sync_alone(db, history, inside):
    db.execute("CREATE TRIGGER veto AFTER INSERT ON local WHEN new.id = 6 BEGIN SELECT raise(FAIL, 'veto'); END")
    before = rows(db, "local")
    history.go_to(5)
    if inside:
        db.execute("BEGIN")
    with pytest.raises(sqlite3.OperationalError, match="veto"):
        sync(db)
    assert (db.in_transaction, rows(db, "local")) == (inside, before)
    db.execute("DROP TRIGGER veto")
    assert sync(db) == 4


def test_an_interrupt_anywhere_leaves_all_or_nothing(tmp_path):
    replay = Replay("evolution_columns_parquet", tmp_path / "table")
    for moment in range(1, 10_000):
        db = connect()
        replay.go_to(replay.ids[0])
        open_table(db, replay.path)
        sync(db)
        before = rows(db, "local", "local")
        replay.go_to(replay.ids[-1])
        statements = []

        def trace(sql, db=db, statements=statements, moment=moment):
            statements.append(sql)
            if len(statements) == moment:
                db.interrupt()

        db.set_trace_callback(trace)
        try:
            sync(db)
        except sqlite3.OperationalError:
            assert len(statements) >= moment
        db.set_trace_callback(None)
        assert not db.in_transaction, statements
        if db.execute("SELECT snapshot_id FROM paimon_sync_state").fetchone()[0] == replay.ids[0]:
            assert rows(db, "local", "local") == before
        sync(db)
        open_table(db, replay.path)
        assert_in_step(db)
        db.close()
        if len(statements) < moment:
            break
    assert moment > 10


def test_a_locked_database_is_busy(tmp_path):
    db, other = connect(tmp_path / "db"), connect(tmp_path / "db")
    db.execute("PRAGMA busy_timeout=0")
    open_table(db, fixture_table("history"))
    sync(db, local="first")
    other.execute("BEGIN")
    other.execute("SELECT * FROM first").fetchall()
    with pytest.raises(sqlite3.OperationalError) as raised:
        sync(db)
    assert (raised.value.sqlite_errorcode, db.in_transaction) == (sqlite3.SQLITE_BUSY, False)
    other.execute("COMMIT")
    assert sync(db) == 6


def test_tables_that_it_did_not_make(db, history):
    db.executescript(
        "DROP TABLE local; CREATE TABLE local(id INTEGER PRIMARY KEY, run); INSERT INTO local VALUES (9, 9)"
    )
    with pytest.raises(sqlite3.OperationalError, match="did not make it"):
        sync(db)
    db.execute("DELETE FROM local")
    with pytest.raises(sqlite3.OperationalError, match='lacks the column "run" INTEGER'):
        sync(db)
    db.executescript("DROP TABLE local; CREATE TABLE local(id INTEGER PRIMARY KEY, run INTEGER, mine)")
    assert sync(db) == 3
    db.execute("DELETE FROM local")
    assert sync(db) == 3
    with pytest.raises(sqlite3.OperationalError, match="ordinary table"):
        sync(db, local="t")
    with pytest.raises(sqlite3.OperationalError, match="name of the local table"):
        sync(db, local=None)


def test_a_later_state_version_is_refused(db, history):
    db.execute("UPDATE paimon_sync_state SET version = 3")
    with pytest.raises(sqlite3.OperationalError, match="has version 3"):
        sync(db)


def test_the_state_lies_beside_the_table(db, history):
    db.execute("ATTACH ':memory:' AS other")
    assert sync(db, "main.t", 'other.a "b"') == 3
    assert db.execute("SELECT name FROM other.paimon_sync_state").fetchall() == [('a "b"',)]


def test_chosen_columns_and_shards(db):
    orders = ROOT / "sql/warehouse/shop.db/orders"
    for options in ({"columns": "status, id, day"}, {"columns": "amount, id, day"}, {"shard": "0/2"}, {"shard": "1/2"}):
        open_table(db, orders, options=options)
        sync(db)
        assert_in_step(db)
    open_table(db, orders, options={"columns": "status, id"})
    with pytest.raises(sqlite3.OperationalError, match="key column 'day'"):
        sync(db)


def test_an_index_follows_a_renamed_column(db, tmp_path):
    replay = Replay("swapped_column_names", tmp_path / "table")
    replay.go_to(replay.ids[0])
    open_table(db, replay.path)
    sync(db)
    query = "SELECT name FROM paimon_sync_columns WHERE field_id = 1"
    [old] = db.execute(query).fetchone()
    db.execute(f"CREATE INDEX mine ON local({quote(old)})")
    shutil.copytree(replay.original, replay.path, dirs_exist_ok=True)
    sync(db)
    [new] = db.execute("SELECT name FROM pragma_index_info('mine')").fetchone()
    assert old != new == db.execute(query).fetchone()[0]


def test_a_bare_file_with_repeated_rows_and_long_decimals(db, tmp_path):
    def write(*values):
        texts = pa.array(values)
        table = pa.table({"long": texts.cast(pa.decimal128(16, 2)), "short": texts.cast(pa.decimal128(15, 2))})
        pq.write_table(table, tmp_path / "new")
        (tmp_path / "new").replace(tmp_path / "a.parquet")

    write("1.50", "1.50", "1.50", None)
    open_table(db, tmp_path / "a.parquet")
    assert sync(db) == 4
    write("1.50", None, None)
    assert sync(db) == 3
    assert rows(db, "local") == {(1.5, 1.5): 1, (None, None): 2}


@pytest.mark.parametrize("key", [", PRIMARY KEY (id), bucket=2", ""])
@pytest.mark.parametrize("vectors", ["true", "false"])
def test_it_follows_our_own_writes_but_not_uncommitted_ones(db, tmp_path, key, vectors):
    definition = f"id INT NOT NULL, n INT{key}, 'deletion-vectors.enabled'={vectors}"
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{tmp_path}/t', {definition})")
    db.execute("WITH s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 500) INSERT INTO t SELECT i, 0 FROM s")
    assert sync(db) == 500
    db.executescript("BEGIN; DELETE FROM t WHERE id % 100 = 0")
    assert sync(db) == 0
    db.execute("COMMIT")
    assert sync(db) == 5
    db.execute("UPDATE t SET n = 1 WHERE id = 7")
    assert sync(db) == (1 if key else 2)
    db.execute("SELECT paimon_compact('t')")
    assert sync(db) == 0
    assert_in_step(db)


@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (id)"])
def test_progress_is_drawn_only_if_asked_for_and_then_erased(db, tmp_path, capfd, key):
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{tmp_path / 't'}', id INT NOT NULL{key})")
    sync(db)
    db.create_function("dawdle", 0, lambda: time.sleep(0.001))
    db.execute("CREATE TEMP TRIGGER slow AFTER INSERT ON local BEGIN SELECT dawdle(); END")
    for step, stage in enumerate(["copying rows", None, "applying changes"]):
        db.execute("INSERT INTO t SELECT value FROM json_each(?)", [str([*range(step * 300, step * 300 + 300)])])
        db.execute("SELECT paimon_config('progress', ?)", [stage is not None])
        assert sync(db) == 300
        drawn = capfd.readouterr().err
        assert re.search(rf"\r{stage} +\[#+ *\] +\d+%\r +\r$", drawn) if stage else drawn == ""


@pytest.mark.parametrize("change", ["INSERT INTO t VALUES (2)", "SELECT paimon_alter('t', 'ADD COLUMN n INT')"])
def test_a_sync_that_another_has_overtaken_does_not_go_back(tmp_path, change):
    with closing(connect(tmp_path / "db")) as slow, closing(connect(tmp_path / "db")) as quick:
        for db in (quick, slow):
            db.execute(f"CREATE VIRTUAL TABLE temp.t USING paimon('{tmp_path / 't'}', id INT, PRIMARY KEY (id))")
        quick.execute("INSERT INTO t VALUES (1)")
        slow.execute("BEGIN")
        assert slow.execute("SELECT count(*) FROM t").fetchall() == [(1,)]
        quick.execute(change).fetchall()
        sync(quick)
        assert sync(slow) == 0
        slow.execute("COMMIT")
        assert_in_step(quick)
