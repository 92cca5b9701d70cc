"""Tables whose fields REPLACE TABLE has numbered from 0 again. test/engines/test_replace_table.py uses Spark's."""

import ctypes
import json
import pickle
import shutil
import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest

import sqlite_paimon
from support import connect, open_table, read_api
from support.manifests import edit_manifests
from support.replacing import add_fresh_schema, empty_table, replace_table
from support.writing import create, files, numbered, one, rows, run

OLD = "id INT, price INT, qty INT"
SWAPPED = "id INT, qty INT, price INT"
KEY = ", PRIMARY KEY (id), bucket=1"
NAMED = "SELECT id, price, qty FROM {} ORDER BY id"
ALL_NAMED = NAMED.format("t")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "d.db" / "t"


def start(db, path, definition=OLD):
    create(db, path, definition)
    db.execute("INSERT INTO t(id, price, qty) VALUES (1, 100, 1)")
    db.execute("SELECT paimon_create_tag('t', 'old')")


def named(db, source="t"):
    return db.execute(NAMED.format(source)).fetchall()


def afresh(path, query=ALL_NAMED, **options):
    with closing(connect()) as db:
        open_table(db, path, options=options)
        return db.execute(query).fetchall()


def expire(path):
    return json.loads(afresh(path, "SELECT paimon_expire('t', 1)")[0][0])


def assert_sound(path):
    assert afresh(path, "SELECT paimon_check('t')") == [("[]",)]


# ---- Tables that are open ----

LAYOUTS = ["", KEY, ", PRIMARY KEY (id)", KEY + ", deletion-vectors.enabled=true", ", file.format=avro"]


@pytest.mark.parametrize("after", LAYOUTS)
@pytest.mark.parametrize("before", LAYOUTS)
def test_an_open_table_follows_names(db, path, before, after):
    start(db, path, OLD + before)
    assert one(db, "SELECT price FROM t WHERE id = 1") == 100
    last = numbered(path, "snapshot")[-1]["id"]
    replace_table(path, SWAPPED + after, "(2, 2, 200)")
    assert named(db) == [(2, 200, 2)]
    assert db.execute("SELECT price FROM t WHERE id IN (1, 2) AND qty = 2").fetchall() == [(200,)]
    db.execute("INSERT INTO t VALUES (3, 300, 3), (4, 400, 4)")
    db.execute("UPDATE t SET price = price + 1 WHERE qty = 3")
    db.execute("DELETE FROM t WHERE price = 400")
    assert named(db) == afresh(path) == [(2, 200, 2), (3, 301, 3)]
    assert named(db, "t('old')") == named(db, f"t({last})") == [(1, 100, 1)]
    assert_sound(path)


@pytest.mark.parametrize("commit_user", ["replace-table-1", "a catalog server"])
@pytest.mark.parametrize("expires", [False, True])
def test_the_replacement_is_recognized_without_its_snapshot(db, path, commit_user, expires):
    start(db, path)
    replace_table(path, SWAPPED, "(2, 2, 200)", commit_user=commit_user)
    assert not expires or expire(path)["snapshots"] == 2
    assert named(db) == [(2, 200, 2)]
    assert named(db, "t('old')") == [(1, 100, 1)]


def test_the_replacement_is_recognized_among_other_changes(db, path):
    start(db, path)
    afresh(path, "SELECT paimon_alter('t', 'ADD a INT')")
    replace_table(path, SWAPPED, "(2, 2, 200)")
    afresh(path, "SELECT paimon_alter('t', 'ADD b INT FIRST')")
    assert named(db) == [(2, 200, 2)]


def test_renaming_is_still_followed_by_id(db, path):
    start(db, path)
    for change in ["price TO spare", "qty TO price", "spare TO qty"]:
        afresh(path, f"SELECT paimon_alter('t', 'RENAME {change}')")
    assert named(db) == [(1, 100, 1)]
    assert afresh(path) == afresh(path, NAMED.format("t('old')")) == [(1, 1, 100)]


@pytest.mark.parametrize("is_replaced", [False, True])
@pytest.mark.parametrize("definition", ["id INT, cost INT, amount INT", "id INT, cost BIGINT, qty INT, more INT"])
def test_files_that_stay_tell_several_changes_in_one_step_from_a_replacement(db, path, definition, is_replaced):
    start(db, path)
    if is_replaced:
        empty_table(path)
    add_fresh_schema(path, definition)  # Alone, this is what Java's alterTable writes for a list of changes.
    afresh(path, "INSERT INTO t(id, cost) VALUES (2, 200)")
    expire(path)
    assert afresh(path, "SELECT id, cost FROM t('old')") == [(1, None if is_replaced else 100)]
    if not is_replaced:
        assert db.execute("SELECT price FROM t ORDER BY id").fetchall() == [(100,), (200,)]
        afresh(path, "SELECT paimon_rollback('t', 'old')")
        assert afresh(path, "SELECT id, cost FROM t") == [(1, 100)]


@pytest.mark.parametrize(
    "definition", ["id INT, cost INT, qty INT", "id INT, price STRING, qty INT", "id INT, qty INT"]
)
def test_a_column_that_is_gone_asks_for_a_refresh(db, path, definition):
    start(db, path)
    replace_table(path, definition)
    for statement in ["SELECT price FROM t", "INSERT INTO t VALUES (3, 300, 3)"]:
        with pytest.raises(sqlite3.OperationalError, match=r"column 'price' .* paimon_refresh"):
            db.execute(statement)
    db.execute("SELECT paimon_refresh()")
    assert rows(db) == []


def test_an_open_table_does_not_rely_on_the_old_key(db, path):
    start(db, path, OLD + KEY)
    replace_table(path, SWAPPED, "(5, 1, 10), (2, 2, 20)", "(5, 3, 30)")
    assert db.execute("SELECT price FROM t WHERE id = 5").fetchall() == [(10,), (30,)]
    assert db.execute("SELECT id FROM t ORDER BY id LIMIT 3").fetchall() == [(2,), (5,), (5,)]
    assert db.execute("SELECT id, count(*) FROM t GROUP BY id").fetchall() == [(2, 1), (5, 2)]


def test_nested_fields_are_not_swapped(db, path):
    create(db, path, "id INT, r ROW<x INT, y INT>")
    db.execute("""INSERT INTO t VALUES (1, '{"x":1,"y":2}')""")
    replace_table(path, "id INT, r ROW<y INT, x INT>", """(2, '{"x":3,"y":4}')""")
    db.execute("""INSERT INTO t VALUES (3, '{"x":5,"y":6}')""")
    query = "SELECT r ->> 'x', r ->> 'y' FROM {} ORDER BY id"
    assert db.execute(query.format("t")).fetchall() == afresh(path, query.format("t")) == [(3, 4), (5, 6)]
    assert afresh(path, query.format("t(1)")) == [(1, 2)]


@pytest.mark.parametrize("arguments", ["", ", columns='id, price, qty'", f", {OLD}"])
def test_a_database_that_is_opened_again(tmp_path, path, arguments):
    with closing(connect()) as db:
        start(db, path)
    with closing(connect(tmp_path / "local.db")) as db:
        db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{path}'{arguments})")
    replace_table(path, SWAPPED, "(2, 2, 200)")
    with closing(connect(tmp_path / "local.db")) as db:
        db.execute("INSERT INTO t(id, price, qty) VALUES (3, 300, 3)")
        assert named(db) == afresh(path) == [(2, 200, 2), (3, 300, 3)]


def test_a_table_that_was_dropped_and_made_anew(db, path):
    start(db, path)
    shutil.rmtree(path)
    with closing(connect()) as other:
        create(other, path, SWAPPED)
        run(other, "INSERT INTO t VALUES (2, 2, 200); SELECT paimon_alter('t', 'ADD note STRING')")
    assert named(db) == [(2, 200, 2)]


@pytest.mark.parametrize(("old_type", "new_type", "day"), [("INT", "STRING", "a long value"), ("STRING", "INT", 8)])
def test_partitions_of_another_type(db, path, old_type, new_type, day):
    create(db, path, f"id INT, day {old_type}, PARTITIONED BY (day)")
    db.execute("INSERT INTO t VALUES (1, '7'), (2, '123456789')")
    replace_table(path, f"day {new_type}, id INT, PARTITIONED BY (day)", f"({day!r}, 3)", "('7', 4)")
    open_table(db, path)
    for condition, ids in [("1", [3, 4]), (f"day = {day!r}", [3]), ("day = '7'", [4]), ("day > '0'", [3, 4])]:
        assert [key for (key,) in db.execute(f"SELECT id FROM t WHERE {condition} ORDER BY id")] == ids
    for name in ["files", "partitions", "buckets", "manifests"]:
        assert afresh(f"{path}${name}", "SELECT * FROM t")
    assert_sound(path)
    db.execute("DELETE FROM t WHERE id = 4")
    db.execute("SELECT paimon_compact('t')")
    expire(path)
    assert rows(db) == [(day, 3)]
    assert len(list(path.glob("day=*/bucket-0/*"))) == 1


def test_a_replaced_partition_does_not_come_back(db, path):
    create(db, path, "id INT, day INT, PARTITIONED BY (day)")
    run(db, "INSERT INTO t VALUES (1, 7); INSERT INTO t VALUES (2, -1)")
    # The 7 has the same bytes in both types, but the bounds from -1 to 7 do not hold it as BIGINTs.
    replace_table(path, "id INT, day BIGINT, PARTITIONED BY (day)", "(3, 7)", "(4, 7)")
    assert db.execute("SELECT id FROM t WHERE day = 7").fetchall() == [(3,), (4,)]
    run(db, "BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES (5, 7); COMMIT")
    assert rows(db) == [(5, 7)]
    assert_sound(path)


def test_manifests_are_merged_after_partitions_got_another_type(db, path):
    create(db, path, "id INT, day INT, PARTITIONED BY (day), manifest.merge-min-count=1000")
    db.execute("INSERT INTO t VALUES (1, 123456789)")
    # The manifest that adds the old file becomes too large to be merged with the one that deletes it.
    edit_manifests(path, lambda entry: entry["_FILE"].update(_EMBEDDED_FILE_INDEX=bytes(100_000)))
    replace_table(path, "id INT, day STRING, PARTITIONED BY (day), manifest.merge-min-count=1000")
    open_table(db, path)
    db.execute("INSERT INTO t SELECT value, value FROM json_each('[1, 2, 3, 4, 5, 6, 7, 8, 9]')")
    db.execute("SELECT paimon_alter('t', 'SET (manifest.merge-min-count=2, manifest.target-file-size=50kb)')")
    for key in range(10, 30):
        db.execute("INSERT INTO t VALUES (?, 'a')", (key,))
    assert one(db, "SELECT count(*) FROM t") == 29
    assert afresh(f"{path}$manifests", "SELECT count(*) < 10 FROM t") == [(1,)]
    assert_sound(path)


# ---- Writes in flight ----


@pytest.mark.parametrize("write", ["INSERT INTO t VALUES (5, 500, 5)", "UPDATE t SET qty = 9", "DELETE FROM t"])
@pytest.mark.parametrize("definition", [OLD, SWAPPED, SWAPPED + KEY])
def test_a_transaction_does_not_commit_into_the_new_table(db, path, write, definition):
    start(db, path)
    run(db, f"BEGIN; {write}")
    replace_table(path, definition, "(2, 2, 2)")
    with pytest.raises(sqlite3.OperationalError, match="has been replaced"):
        db.execute("COMMIT")
    assert not db.in_transaction
    assert named(db) == afresh(path) == [(2, 2, 2)]
    assert_sound(path)


def test_nothing_is_committed_between_the_two_steps(db, path):
    start(db, path)
    empty_table(path)
    with pytest.raises(sqlite3.OperationalError, match="is being replaced"):
        db.execute("INSERT INTO t VALUES (5, 500, 5)")
    add_fresh_schema(path, SWAPPED)
    db.execute("INSERT INTO t VALUES (5, 500, 5)")
    assert afresh(path) == [(5, 500, 5)]


@pytest.mark.parametrize("query", [ALL_NAMED, "SELECT id FROM t WHERE price = 500", "SELECT paimon_compact('t')"])
def test_a_file_of_the_old_table_that_another_writer_slipped_in(db, path, query):
    start(db, path, OLD + KEY)
    empty_table(path)
    marker = path / "snapshot" / "snapshot-2"
    text = marker.read_text()
    marker.write_text(text.replace("replace-table-", "hidden-"))
    run(db, "INSERT INTO t VALUES (5, 0, 0); INSERT INTO t VALUES (5, 500, 5)")
    marker.write_text(text)
    add_fresh_schema(path, SWAPPED + KEY)
    assert afresh(path) == [(5, 500, 5)]
    # The other writer's next snapshot names the latest schema.
    latest = numbered(path, "snapshot")[-1]
    (path / "snapshot" / "snapshot-5").write_text(json.dumps({**latest, "id": 5, "schemaId": 1}))
    with pytest.raises(sqlite3.OperationalError, match=r"file 'data-.* before a REPLACE TABLE"):
        afresh(path, query)
    open_table(db, path)
    run(db, "BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES (6, 6, 600); COMMIT")
    assert named(db) == [(6, 600, 6)]


def test_a_replacement_that_was_given_up_does_not_lock_us_out(db, path):
    start(db, path)
    empty_table(path)
    file = path / "snapshot" / "snapshot-2"
    snapshot = json.loads(file.read_text())
    file.write_text(json.dumps({**snapshot, "timeMillis": snapshot["timeMillis"] - 3_600_000}))
    db.execute("INSERT INTO t VALUES (5, 500, 5)")
    afresh(path, "SELECT paimon_alter('t', 'RENAME price TO cost')")
    assert named(db) == [(5, 500, 5)]
    assert afresh(path, "SELECT cost FROM t") == [(500,)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("ADD note STRING", None),
        ("RENAME price TO cost", None),
        ("ALTER price TYPE BIGINT", None),
        ("ALTER price TYPE TINYINT", "type of column 'price'"),
    ],
)
def test_an_alter_during_a_transaction(db, path, change, message):
    start(db, path)
    run(db, "BEGIN; INSERT INTO t VALUES (5, 500, 5)")
    afresh(path, f"SELECT paimon_alter('t', '{change}')")
    if message is None:
        db.execute("COMMIT")
        assert named(db) == [(1, 100, 1), (5, 500, 5)]
    else:
        with pytest.raises(sqlite3.OperationalError, match=message):
            db.execute("COMMIT")
        assert named(db) == [(1, 100, 1)]


# ---- Handles of the C API ----


def test_a_handle_stays_with_the_old_table(db, path):
    start(db, path)
    table = sqlite_paimon.open_table(path)
    stored = pickle.dumps(table.read())
    replace_table(path, SWAPPED + KEY, "(2, 2, 200)")
    old = [{"id": 1, "price": 100, "qty": 1}]
    past = pickle.loads(pickle.dumps(sqlite_paimon.open_table(path, tag="old")))
    assert [pa.table(source).to_pylist() for source in (table, pickle.loads(stored), past)] == [old] * 3
    table.write(pa.table({"id": [3], "price": [300], "qty": [3]}))
    assert afresh(path) == [(2, 200, 2), (3, 300, 3)]


@pytest.mark.parametrize("commits_anew", [False, True])
def test_a_message_from_before_is_not_committed(db, path, commits_anew):
    start(db, path)
    job = sqlite_paimon.open_table(path).job()
    message = job.write(pa.table({"id": [5], "price": [500], "qty": [5]}))
    replace_table(path, SWAPPED, "(2, 2, 200)")
    with pytest.raises(sqlite_paimon.ConflictError, match="has been replaced"):
        (sqlite_paimon.open_table(path).job() if commits_anew else job).commit([message])
    assert afresh(path) == [(2, 200, 2)]


def test_a_stream_scan_stops_at_the_replacement(db, path):
    def next_changes(builder, stream):
        splits = read_api.splits_of(read_api.Handle("scan", "stream_scan_plan", stream))
        return [(row["id"], row["price"], row["qty"]) for row in builder.stream(splits).read_all().to_pylist()]

    def follow(snapshot):
        from_snapshot = 4
        builder = read_api.Builder.of(f"{path}$changes")
        return builder, read_api.Handle("stream_scan", "stream_scan_new", builder, from_snapshot, snapshot, None)

    start(db, path)
    builder, stream = follow(1)
    replace_table(path, SWAPPED, "(2, 2, 200)")
    assert next_changes(builder, stream) == [(1, 100, 1)]
    with pytest.raises(read_api.CallError, match=r"after a REPLACE TABLE.*open the table again"):
        next_changes(builder, stream)
    assert next_changes(*follow(read_api.ask("stream_scan_checkpoint", ctypes.c_int64, stream))) == [(2, 200, 2)]


# ---- The past ----


@pytest.mark.parametrize("expires", [False, True])
def test_the_past_keeps_its_own_key_and_merge_engine(db, path, expires):
    start(db, path, OLD + KEY + ", merge-engine=aggregation, fields.qty.aggregate-function=sum")
    run(db, "INSERT INTO t VALUES (1, 101, 5); SELECT paimon_create_tag('t', 'summed')")
    replace_table(path, SWAPPED + ", PRIMARY KEY (qty), bucket=2, deletion-vectors.enabled=true", "(2, 2, 200)")
    assert not expires or expire(path)["snapshots"] > 0
    assert afresh(path, tag="summed") == afresh(path, NAMED.format("t('summed')")) == [(1, 101, 6)]
    assert afresh(path, "SELECT * FROM t", tag="old") == [(1, 100, 1)]
    assert_sound(path)


def test_a_column_that_the_past_lacks_is_null(db, path):
    start(db, path)
    replace_table(path, "id INT, cost INT, qty INT")
    assert afresh(path, "SELECT * FROM t('old')") == [(1, None, 1)]


def test_a_branch_from_an_old_tag_is_the_old_table(db, path):
    start(db, path)
    replace_table(path, SWAPPED, "(2, 2, 200)")
    db.execute("SELECT paimon_create_branch('t', 'before', 'old')")
    assert afresh(path, "SELECT * FROM t", branch="before") == [(1, 100, 1)]


def test_a_fallback_branch_from_before_is_not_read_by_position(db, path):
    start(db, path, OLD + ", PARTITIONED BY (id)")
    db.execute("SELECT paimon_create_branch('t', 'before', 'old')")
    replace_table(path, SWAPPED + ", PARTITIONED BY (id)", "(2, 2, 200)")
    with pytest.raises(sqlite3.OperationalError, match="branch"):
        afresh(path, **{"scan.fallback-branch": "before"})


# ---- Changes ----


def test_changes_from_before_are_refused(db, path):
    start(db, path)
    replace_table(path, SWAPPED, "(2, 2, 200)")
    changes = f"{path}$changes"
    assert afresh(changes, NAMED.format("t WHERE _snapshot_id > 2")) == [(2, 200, 2)]
    assert afresh(changes, snapshot=1) == [(1, 100, 1)]
    assert afresh(path, **{"incremental-between": "2,3"}) == [(2, 200, 2)]
    db.execute("SELECT paimon_create_tag('t', 'new')")
    for location, options in [
        (changes, {}),
        (changes, {"streaming-read-overwrite": True}),
        (path, {"incremental-between": "0,3"}),
        (path, {"incremental-between": "old,new"}),
    ]:
        with pytest.raises(sqlite3.OperationalError, match=r"before a REPLACE TABLE.*snapshot= or tag="):
            afresh(location, **options)


@pytest.mark.parametrize("suffix", ["$changes", "$audit_log", "$ro"])
def test_an_open_system_table_follows_names(db, path, suffix):
    start(db, path)
    open_table(db, f"{path}{suffix}", "s")
    replace_table(path, SWAPPED, "(2, 2, 200)")
    assert named(db, "s WHERE _snapshot_id > 2" if suffix == "$changes" else "s") == [(2, 200, 2)]


def test_changes_cross_a_replacement_with_the_same_columns(db, path):
    start(db, path)
    replace_table(path, OLD, "(2, 200, 2)")
    assert afresh(f"{path}$changes") == [(1, 100, 1), (2, 200, 2)]


@pytest.mark.parametrize("expires", [False, True])
@pytest.mark.parametrize("key", ["", KEY])
@pytest.mark.parametrize("definition", [OLD, SWAPPED, "id INT, cost INT, qty INT"])
def test_sync(db, path, key, definition, expires):
    start(db, path, OLD + key)
    run(db, "INSERT INTO t VALUES (2, 7, 8); SELECT paimon_sync('t', 'copy')")
    replace_table(path, definition + key, "(2, 7, 8), (3, 30, 300)")
    assert not expires or expire(path)["snapshots"] > 0
    run(db, "SELECT paimon_refresh(); SELECT paimon_sync('t', 'copy')")
    names = ", ".join(column.split()[0] for column in definition.split(", "))
    assert db.execute(f"SELECT {names} FROM copy ORDER BY id").fetchall() == [(2, 7, 8), (3, 30, 300)]


def test_sync_through_a_table_that_stayed_open(db, path):
    start(db, path, OLD + KEY)
    run(db, "SELECT paimon_sync('t', 'copy'); CREATE INDEX by_price ON copy(price)")
    replace_table(path, SWAPPED + KEY, "(1, 100, 1), (2, 2, 200)")
    db.execute("SELECT paimon_sync('t', 'copy')")
    assert named(db, "copy") == [(1, 1, 100), (2, 200, 2)]
    assert one(db, "SELECT name FROM pragma_index_info('by_price')") == "price"


@pytest.mark.parametrize(("before", "after"), [(KEY, ""), ("", KEY), (KEY, ", PRIMARY KEY (price), bucket=1")])
def test_sync_refuses_another_key(db, path, before, after):
    start(db, path, OLD + before)
    db.execute("SELECT paimon_sync('t', 'copy')")
    replace_table(path, OLD + after, "(2, 200, 2), (2, 201, 3)")
    with pytest.raises(sqlite3.OperationalError, match="another primary key"):
        db.execute("SELECT paimon_sync('t', 'copy')")
    assert named(db, "copy") == [(1, 100, 1)]


# ---- Upkeep ----


@pytest.mark.parametrize("target", ["old", 1])
@pytest.mark.parametrize("definition", [SWAPPED, OLD + KEY])
def test_a_rollback_past_the_replacement_is_refused(db, path, target, definition):
    start(db, path)
    replace_table(path, definition, "(2, 2, 2)")
    before = files(path)
    with pytest.raises(sqlite3.OperationalError, match=r"before a REPLACE TABLE.*copy its rows"):
        db.execute("SELECT paimon_rollback('t', ?)", (target,))
    assert files(path) == before
    db.execute("SELECT paimon_rollback('t', 2)")
    assert afresh(path) == []


def test_a_rollback_past_a_replacement_with_the_same_columns(db, path):
    start(db, path)
    replace_table(path, OLD, "(2, 200, 2)")
    db.execute("SELECT paimon_rollback('t', 'old')")
    assert afresh(path) == [(1, 100, 1)]


@pytest.mark.parametrize("option", ["data-file.path-directory=data", "index-file-in-data-file-dir=true"])
@pytest.mark.parametrize("has_it_before", [False, True])
def test_upkeep_finds_files_where_the_old_table_put_them(db, path, option, has_it_before):
    layout = ", PRIMARY KEY (id)"
    start(db, path, OLD + layout + f", {option}" * has_it_before)
    old_files = {
        file for file in files(path) if file.name.startswith(("data-", "index-")) and "manifest" not in file.name
    }
    replace_table(path, SWAPPED + layout + f", {option}" * (not has_it_before), "(2, 2, 200)")
    expire(path)
    db.execute("SELECT paimon_remove_orphans('t', '0 s')")
    assert len(old_files) == 2 and old_files <= files(path)
    assert named(db, "t('old')") == [(1, 100, 1)]
    db.execute("SELECT paimon_delete_tag('t', 'old')")
    assert not old_files & files(path)
    assert named(db) == [(2, 200, 2)]
    assert_sound(path)


def test_old_files_do_not_limit_a_change_of_type(db, path):
    create(db, path, "id INT, v ARRAY<INT>")
    db.execute("INSERT INTO t VALUES (1, '[1]')")
    replace_table(path, "id INT, v INT", "(2, 2)")
    afresh(path, "SELECT paimon_alter('t', 'ALTER v TYPE BIGINT')")
    assert numbered(path, "schema")[-1]["fields"][1]["type"] == "BIGINT"


def test_another_spelling_of_the_manifest_format_is_no_change_of_layout(db, path):
    create(db, path, OLD + ", manifest.format=AVRO")
    run(db, "BEGIN; INSERT INTO t VALUES (1, 100, 1)")
    add_fresh_schema(path, OLD + ", manifest.format=avro")
    db.execute("COMMIT")
    assert afresh(path) == [(1, 100, 1)]
